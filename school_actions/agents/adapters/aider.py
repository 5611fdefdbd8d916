"""aider, which has no shell: it is handed files, and its status is a line of its reply."""

import json
import re

from school_actions.agents import protocol
from school_actions.agents.adapters.base import Agent, Assignment, Launch, Transcript
from school_actions.agents.exchange import BRIEF, Exchange
from school_actions.agents.install import Package
from school_actions.core import limits
from school_actions.core.records.work import Step
from school_actions.host.process import Finished

_FILES = 5
_HISTORY = "aider-llm.txt"
_QUIET = (
    "--yes-always", "--no-auto-commits", "--no-gitignore", "--no-check-update", "--no-analytics", "--no-pretty",
    "--no-show-model-warnings", "--no-show-release-notes", "--no-detect-urls", "--no-suggest-shell-commands",
    "--no-fancy-input", "--no-stream", "--chat-history-file=/dev/null", "--input-history-file=/dev/null",
)  # fmt: skip
# The repository's .env would otherwise outrank our environment.
_ENV = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "PYTHON_DOTENV_DISABLED": "1"}
# aider has a model that it does not know write whole files. That suits small models, and wastes these.
_EDITS_BY_DIFF = re.compile(r"(?i)claude|gemini|gpt-\d")
_RESPONSE = re.compile(r"^LLM RESPONSE \S+\n((?:ASSISTANT.*\n?)*)", re.MULTILINE)
_ERROR = re.compile(r"^litellm\.\w+(?:Error|Timeout)\b.*(?:\n.*){0,3}", re.MULTILINE)


def _launch(assignment: Assignment) -> Launch:
    model = f"{assignment.api}/{assignment.model}"
    argv = [assignment.program, "-I", "-m", "aider", "--model", model, "--weak-model", model, *_QUIET]
    argv += [
        "--message-file",
        assignment.exchange.path(BRIEF),
        "--llm-history-file",
        assignment.exchange.path(_HISTORY),
    ]
    if assignment.api == "anthropic":  # or a model that aider does not know would get 4,096 tokens a reply
        settings = [{"name": "aider/extra_params", "extra_params": {"max_tokens": assignment.reply_tokens}}]
        argv += ["--model-settings-file", assignment.exchange.put("aider-models.yml", json.dumps(settings))]
    if assignment.read_only:
        argv += ["--edit-format", "ask"]
    elif _EDITS_BY_DIFF.search(assignment.model):
        argv += ["--edit-format", "diff"]
    if assignment.tests and not assignment.read_only:
        argv += ["--auto-test", "--test-cmd", " && ".join(f"({command})" for command in assignment.tests)]
    return Launch([*argv, *(f"--file={path}" for path in assignment.files[:_FILES])], _ENV)


def _read(exchange: Exchange, finished: Finished) -> Transcript:
    history = exchange.read(_HISTORY, 16 * limits.MIB)
    replies = [re.sub(r"(?m)^ASSISTANT ?", "", found).strip() for found in _RESPONSE.findall(history)]
    reply = replies[-1] if replies else ""
    steps = [Step(kind="output", text=finished.output), *(Step(kind="message", text=text) for text in replies)]
    # It exits 0 when the provider refuses. An error that a retry got past leaves a reply.
    refused = None if reply else _ERROR.search(finished.stdout)
    error = f"aider reported an error: {refused[0]}" if refused else None
    return Transcript(steps, reply, protocol.in_reply(reply), error)


AGENT = Agent(_launch, _read, Package("aider", "pypi", ["aider-chat==0.86.2"], pythons=(10, 12)), set_aside=[".aider*"])
