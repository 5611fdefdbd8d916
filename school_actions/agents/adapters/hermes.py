"""Hermes, in the form that exits 1 on an error; its one-shot form exits 0."""

import json
from pathlib import Path

from school_actions.agents import protocol
from school_actions.agents.adapters.base import MAX_TURNS, Agent, Assignment, Launch, Transcript
from school_actions.agents.adapters.stream import dig, events, items, last_message, words
from school_actions.agents.exchange import Exchange
from school_actions.agents.install import Package
from school_actions.core.records.work import Step
from school_actions.host.process import Finished

_MODES = {"openai": "chat_completions", "anthropic": "anthropic_messages"}


def _launch(assignment: Assignment) -> Launch:
    prefix = assignment.api.upper()
    # Hermes hands thinking blocks back only to an address that has Anthropic's name in it, which the gateway ignores.
    claude = "/anthropic.com" if assignment.api == "anthropic" and "claude" in assignment.model.lower() else ""
    endpoint = {
        "base_url": f"${{{prefix}_BASE_URL}}{claude}",
        "api_key": f"${{{prefix}_API_KEY}}",
        "api_mode": "codex_responses" if assignment.responses else _MODES[assignment.api],
    }
    # Only a provider with a name of its own may use the responses wire at an address that is not OpenAI's.
    provider = {"provider": "gateway"} if assignment.responses else {"provider": "custom", **endpoint}
    config = {
        "model": {"default": assignment.model, **provider},
        "providers": {"gateway": endpoint} if assignment.responses else {},
        "security": {"allow_lazy_installs": False, "tirith_enabled": False},
        "agent": {"api_max_retries": 2},
    }
    assignment.exchange.put("hermes/config.yaml", json.dumps(config))
    driver = assignment.exchange.put("hermes_driver.py", Path(__file__).with_name("hermes_driver.py").read_text())
    flags = ["-Q", "-t", "terminal,file", "--yolo", "--ignore-rules", "--max-turns", str(MAX_TURNS)]
    return Launch([assignment.program, "-I", driver, *flags], {"HERMES_HOME": assignment.exchange.path("hermes")})


def _read(exchange: Exchange, finished: Finished) -> Transcript:
    steps = []
    for event in events(finished.stdout):
        role, content = event.get("role"), words(event.get("content"))
        if role == "tool":
            steps.append(Step(kind="output", text=words(dig(next(events(content), None), "output")) or content))
        elif role == "assistant" and content:
            steps.append(Step(kind="message", text=content))
        for call in items(event.get("calls")):
            arguments = words(dig(call, "function", "arguments"))
            command = dig(next(events(arguments), None), "command") or f"{dig(call, 'function', 'name')} {arguments}"
            steps.append(Step(kind="command", text=words(command)))
    reply = last_message(steps)
    return Transcript(steps, reply, protocol.in_reply(reply))


AGENT = Agent(_launch, _read, Package("hermes", "pypi", ["hermes-agent[anthropic]==0.19.0"], pythons=(11, 13)))
