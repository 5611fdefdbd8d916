"""Scripted judges, as models and as commands, and a fake of `entire`."""

import json
import os
import re
import shlex

from tests.support.model_server import ModelServer, Reply, say
from tests.support.repos import write

CLEAN = '{"findings": []}'
_ROLES = {
    "ruling": "judge only the failed exam",
    "cto": "You are the CTO",
    "coo": "You are the COO",
    "second": "You give the second opinion",
    "examiner": "You set the exam",
}


def finding(severity="HIGH", summary="mean([]) divides by zero", **more):
    return {"severity": severity, "path": "calc.py", "line": 6, "summary": summary, **more}


def verdict(*findings):
    return json.dumps({"findings": list(findings)})


def printing(text):
    """A command that prints the text."""
    return f"printf '%s\\n' {shlex.quote(text)}"


def role_of(request):
    instructions = re.sub(r"(?s)<<<BEGIN (\S+) .*?<<<END \1>>>", "", request.text)
    return next((role for role, words in _ROLES.items() if words in instructions), None)


class Bench(ModelServer):
    """Answers by role, since judges call side by side: `Bench(cto=["garbage", CLEAN])`. The default finds nothing.

    An answer is text, a Reply or a function from the request to either. Of a list, the last one repeats.
    `ruling` is the CTO on a failed exam.
    """

    def __init__(self, **answers):
        super().__init__(self._answer)
        self.answers = answers

    def asked(self, role):
        return [request for request in self.requests if role_of(request) == role]

    def models(self, *names, **changes):
        return {name: self.model(name=name, **changes) for name in names}

    def _answer(self, request):
        role = role_of(request)
        answer = self.answers.get(role, CLEAN)
        if isinstance(answer, list):
            answer = answer[min(len(self.asked(role)), len(answer)) - 1]
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else say(answer)


def entire_report(*lines, failed=0):
    """What `entire review` prints for one reviewer when its output is not a terminal."""
    tally = f"1 agent(s) done — {1 - failed} succeeded, {failed} failed, 0 cancelled"
    return "\n".join(["# claude-code review", "", *lines, tally])


def fake_entire(folder, script):
    """Install a shell script as `entire`. Returns the environment that finds it."""
    write(folder, {"entire": f"#!/bin/sh\n{script}\n".encode()})
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
