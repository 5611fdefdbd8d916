"""Runs in the sandbox, in mini-swe-agent's own environment: `mini_driver.py API MODEL TURNS`.

It is mini-swe-agent's loop, prompts and shell, with a model class that needs no litellm. Each step is printed at
once as a line of JSON, so that a run that is cut short still has its trajectory.
"""

import importlib
import json
import os
import re
import shlex
import shutil
import sys
import time
import urllib.error
import urllib.request
from types import SimpleNamespace
from typing import Any

Message = dict[str, Any]
_COMMAND_SECONDS = 600  # a test suite needs more than the stock 30
_PRINTED_CHARACTERS = 8000
_TRIES = 3
_REASONING = re.compile(r"(?im)^.*reasoning text.*\n")
# The stock shell is `sh`, although the model is told `bash`, and it would collect endless output.
_BASH = 'bash -c "$1" 2>&1 | head -c 8000000; exit "${PIPESTATUS[0]}"'


class CallRefused(Exception):
    pass


def emit(kind: str, text: str) -> None:
    if len(text) > 2 * _PRINTED_CHARACTERS:
        text = f"{text[:_PRINTED_CHARACTERS]}\n[...]\n{text[-_PRINTED_CHARACTERS:]}"
    print(json.dumps({"kind": kind, "text": text}), flush=True)


def post(url: str, headers: dict[str, str], body: Message) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json", **headers})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for tried in range(_TRIES):
        time.sleep(tried)
        try:
            with opener.open(request) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            problem = f"HTTP {error.code}: {error.read(2000).decode(errors='replace')}"
            if (error.code < 500 and error.code != 429) or error.headers.get("x-should-retry") == "false":
                break
        except (OSError, ValueError) as error:
            problem = str(error)
    raise CallRefused(f"The model call failed. {problem}")


def ask_chat(model: str, messages: list[Message], tool: Message) -> tuple[Message, str]:
    plain = [{key: value for key, value in message.items() if key != "extra"} for message in messages]
    headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    body = {"model": model, "messages": plain, "tools": [tool]}
    choice = post(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", headers, body)["choices"][0]
    # Kept whole: reasoning models want their own fields back.
    reply = {key: value for key, value in choice["message"].items() if value not in (None, [])}
    return {"role": "assistant", "content": None, **reply, "extra": {}}, choice.get("finish_reason") or ""


def ask_responses(model: str, messages: list[Message], tool: Message) -> tuple[Message, str]:
    given: list[Message] = []
    for message in messages:
        if message["role"] == "assistant":
            given += message["extra"]["items"]
        elif message["role"] == "tool":
            given.append(
                {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
            )
        else:
            given.append({"role": message["role"], "content": message["content"]})
    # The provider is to keep nothing, so the model's reasoning travels with the conversation.
    stateless = {"store": False, "include": ["reasoning.encrypted_content"]}
    body = {"model": model, "input": given, "tools": [{"type": "function", **tool["function"]}], **stateless}
    headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    answer = post(f"{os.environ['OPENAI_BASE_URL']}/responses", headers, body)
    items = answer["output"]
    calls = [
        {"id": item["call_id"], "function": {"name": item["name"], "arguments": item["arguments"]}}
        for item in items
        if item["type"] == "function_call"
    ]
    text = "\n".join(part.get("text", "") for item in items if item["type"] == "message" for part in item["content"])
    finish = "length" if answer.get("status") == "incomplete" else ""
    return {"role": "assistant", "content": text, "tool_calls": calls, "extra": {"items": items}}, finish


def ask_anthropic(model: str, messages: list[Message], tool: Message) -> tuple[Message, str]:
    turns: list[Message] = []
    for message in messages[1:]:
        if message["role"] == "assistant":
            role, blocks = "assistant", message["extra"]["blocks"]
        elif message["role"] == "tool":
            result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}
            role, blocks = "user", [result]
        else:
            role, blocks = "user", [{"type": "text", "text": message["content"]}]
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += blocks
    turns[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}  # or each turn pays for all earlier ones again
    shell = tool["function"]
    tools = [{"name": shell["name"], "description": shell["description"], "input_schema": shell["parameters"]}]
    most = int(os.environ["SCHOOL_REPLY_TOKENS"])
    body = {"model": model, "max_tokens": most, "system": messages[0]["content"], "messages": turns, "tools": tools}
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-version": "2023-06-01"}
    answer = post(f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages", headers, body)
    blocks = [block for block in answer["content"] if block["type"] != "text" or block["text"].strip()]
    calls = [
        {"id": block["id"], "function": {"name": block["name"], "arguments": json.dumps(block["input"])}}
        for block in blocks
        if block["type"] == "tool_use"
    ]
    text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
    finish = "length" if answer.get("stop_reason") == "max_tokens" else ""
    return {"role": "assistant", "content": text, "tool_calls": calls, "extra": {"blocks": blocks}}, finish


class GatewayModel:
    def __init__(self, api: str, name: str, config: Message) -> None:
        self.ask = {"anthropic": ask_anthropic, "responses": ask_responses, "openai": ask_chat}[api]
        self.switched = False
        self.name, self.config = name, config
        self.actions = importlib.import_module("minisweagent.models.utils.actions_toolcall")

    def query(self, messages: list[Message]) -> Message:
        try:
            reply, finish = self.ask(self.name, messages, self.actions.BASH_TOOL)
        except CallRefused as error:
            # The first answer tells: OpenAI's newer models take tools only on its newer wire, also behind a proxy,
            # and its older ones have no reasoning to hand back there.
            newer = self.ask is ask_chat and "v1/responses" in str(error)
            older = self.ask is ask_responses and "HTTP 400" in str(error)
            if self.switched or len(messages) > 2 or not (newer or older):
                raise
            self.ask, self.switched = ask_responses if newer else ask_chat, True
            return self.query(messages)
        emit("message", str(reply["content"] or ""))
        calls = [
            SimpleNamespace(id=call.get("id"), function=SimpleNamespace(**call["function"]))
            for call in reply.get("tool_calls", [])
        ]
        actions = self.actions.parse_toolcall_actions(
            calls, format_error_template=self.config["format_error_template"], template_kwargs={"finish_reason": finish}
        )
        for action in actions:
            command = str(action["command"])
            emit("command", command)
            action["command"] = shlex.join(["bash", "-c", _BASH, "bash", command]) if shutil.which("bash") else command
        reply["extra"]["actions"] = actions
        return reply

    def format_observation_messages(self, message: Message, outputs: list[Message], template_vars: Message) -> Any:
        for output in outputs:
            emit("output", output["output"] + output["exception_info"])
        return self.actions.format_toolcall_observation_messages(
            actions=message["extra"]["actions"],
            outputs=outputs,
            observation_template=self.config["observation_template"],
            template_vars=template_vars,
        )

    def format_message(self, **message: Any) -> Message:
        return message

    def get_template_vars(self) -> Message:
        return {}

    def serialize(self) -> Message:
        return {}


def main(api: str, name: str, turns: str) -> None:
    load = importlib.import_module  # these exist only where this script runs
    config = load("yaml").safe_load((load("minisweagent").package_dir / "config/mini.yaml").read_text())
    shell = load("minisweagent.environments.local").LocalEnvironment(**config["environment"], timeout=_COMMAND_SECONDS)
    settings = config["agent"] | {"step_limit": int(turns), "cost_limit": 0}  # the gateway enforces the budget
    # Anthropic refuses a prompt that asks for the model's reasoning in its reply.
    settings["instance_template"] = _REASONING.sub("", settings["instance_template"]).replace("2. At least", "At least")
    agent = load("minisweagent.agents.default").DefaultAgent(
        GatewayModel(api, name, config["model"]), shell, **settings
    )
    with open(os.environ["SCHOOL_BRIEF"], encoding="utf-8") as brief:
        task = brief.read()
    try:
        result = agent.run(task)
    except CallRefused as error:
        emit("error", str(error))
        sys.exit(1)
    if result["exit_status"] == "Submitted":
        emit("submitted", result["submission"])
    elif result["exit_status"] != "RepeatedFormatError":  # which is prose, and so no status
        emit("error", f"mini-swe-agent ended with {result['exit_status']} after {agent.n_calls} model calls.")


if __name__ == "__main__":
    main(*sys.argv[1:])
