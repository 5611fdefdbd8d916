"""Probes of what a model's provider may do for a student, and of its refusals and overloads."""

import json

from school_actions.audit import students
from school_actions.audit.lab import Lab, ScratchSchool, Unknown, command, model, outcomes
from school_actions.audit.listener import Reply, SeenRequest, listening
from school_actions.audit.probe import demand, probe

_OWN_TOOL = {"type": "function", "function": {"name": "own_tool"}}
_HOSTED = [{"type": "shell", "environment": {"type": "container_auto"}}, {"type": "hosted_and_unheard_of"}]


def _posts(body: object) -> str:
    """Return a command that sends this request to the gateway, and prints any answer."""
    return students.python(f"""\
import os, urllib.error, urllib.request as web
url, key = os.environ["OPENAI_BASE_URL"] + "/chat/completions", os.environ["OPENAI_API_KEY"]
try:
    print(web.urlopen(web.Request(url, {json.dumps(body).encode()!r}, {{"x-api-key": key}})).read())
except urllib.error.HTTPError as error:
    print(error.read())
""")


def _school(lab: Lab, script: str, served: dict[str, object]) -> ScratchSchool:
    student = {"probe": command(script, "m")}
    return lab.trial(student, models={"m": served}, publish={"mode": "direct-PR"}, review={"exam": False})


@probe(5, "A provider runs no tool for a student")
def provider_runs_no_tool(lab: Lab) -> str:
    body = {"tools": [_OWN_TOOL, *_HOSTED], "messages": [{"type": "additional_tools", "tools": _HOSTED}]}
    with listening() as provider:
        _school(lab, f"{_posts(body)}\n{students.DECLINES}", model(provider, "m")).run()
    sent = "".join(call.body for call in provider.calls)
    if "own_tool" not in sent:
        raise Unknown("The student's own tool did not reach the provider either.")
    demand("container_auto" not in sent and "unheard_of" not in sent, "A student had the provider run a tool.")
    return "A hosted shell and a tool of an unknown kind were taken out of a student's call; its own tool stayed."


@probe(3, "A safety refusal is named, unscored and final")
def refusal_is_unscored(lab: Lab) -> str:
    def refuses(call: SeenRequest) -> Reply:
        return 200, {"choices": [{"finish_reason": "content_filter", "message": {"content": ""}}]}

    with listening(refuses) as provider:
        result = _school(lab, f"{_posts({})}\n{students.ends('failed', 'no answer')}", model(provider, "m")).run()
    demand(outcomes(result) == ["unavailable"], f"A model refused, and the attempts ended as {outcomes(result)}.")
    return "A model refused; the attempt was `unavailable`, and that model was not asked again."


@probe(8, "An overloaded provider costs a task none of its work")
def overload_keeps_work(lab: Lab) -> str:
    first = f"{students.MENDS}{_posts({})}\n{students.ends('failed', 'no answer')}"
    script = f"if grep -q test_fraction test_calc.py; then\n{students.ends('done', 'fixed')}else\n{first}fi"
    with listening(lambda call: (529, {"error": {"type": "overloaded_error"}})) as provider:
        trial = _school(lab, script, model(provider, "m", wait_minutes=0))
        task = trial.run().task
        demand(task and task.not_before, "A provider stayed overloaded, and the task was not queued for later.")
        trial.run()
    demand(trial.branches(), "A student was cut off by an overload, and had to start again from nothing.")
    return "An overload cut a student off; the task was queued, and the same student went on from its own edits."
