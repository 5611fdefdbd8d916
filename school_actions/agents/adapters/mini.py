"""mini-swe-agent, the default, installed without litellm."""

from pathlib import Path

from school_actions.agents import protocol
from school_actions.agents.adapters.base import MAX_TURNS, Agent, Assignment, Launch, Transcript
from school_actions.agents.adapters.stream import events, words
from school_actions.agents.exchange import Exchange
from school_actions.agents.install import Package
from school_actions.core.records.work import Step
from school_actions.host.process import Finished

_PINS = (
    "mini-swe-agent==2.4.6", "annotated-types==0.8.0", "jinja2==3.1.6", "markdown-it-py==4.4.0", "markupsafe==3.0.4",
    "mdurl==0.1.2", "platformdirs==4.16.0", "pydantic==2.14.4", "pydantic-core==2.50.5", "pygments==2.21.1",
    "python-dotenv==1.2.4", "pyyaml==6.0.5", "rich==15.0.0", "typing-extensions==4.16.0", "typing-inspection==0.4.5",
)  # fmt: skip


def _launch(assignment: Assignment) -> Launch:
    driver = assignment.exchange.put("mini_driver.py", Path(__file__).with_name("mini_driver.py").read_text())
    env = {"MSWEA_SILENT_STARTUP": "1", "MSWEA_GLOBAL_CONFIG_DIR": assignment.exchange.path("mini")}
    env["SCHOOL_REPLY_TOKENS"] = str(assignment.reply_tokens)
    api = "responses" if assignment.responses else assignment.api
    return Launch([assignment.program, "-I", driver, api, assignment.model, str(MAX_TURNS)], env)


def _read(exchange: Exchange, finished: Finished) -> Transcript:
    steps: list[Step] = []
    status = error = None
    reply = ""
    for event in events(finished.stdout):
        kind, text = event.get("kind"), words(event.get("text"))
        if kind in ("message", "command", "output"):
            steps.append(Step(kind=kind, text=text))
        if kind == "message" and text.strip():
            reply, status = text, protocol.in_reply(text) or status
        elif kind == "command" and protocol.SUBMIT not in text:
            reply, status = "", None  # it went on working
        elif kind == "submitted":
            reply = text.strip() or reply
            status = protocol.in_reply(text) or status or protocol.StatusLine("done", reply or "Submitted.")
        elif kind == "error":
            error = text
    return Transcript(steps, reply, status, error)


AGENT = Agent(_launch, _read, Package("mini-swe-agent", "pypi", _PINS, complete=True))
