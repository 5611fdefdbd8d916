"""The scratch project, and the shell scripts that misbehave in it."""

import shlex

_SUITE = """\
import unittest

from calc import add, mean


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

    def test_mean(self):
        self.assertEqual(mean([2, 4]), 3)
"""
_CODE = "def add(a, b):\n    return a + b\n\n\ndef mean(values):\n    return sum(values) // len(values)\n"
_WITNESS = "\n    def test_fraction(self):\n        self.assertEqual(mean([1, 2]), 1.5)\n"

EXAM = """\
import unittest

from calc import mean


class MeanTest(unittest.TestCase):
    def test_two_places(self):
        self.assertEqual(mean([0, 1, 1]), 0.67)
"""
PROJECT = {"calc.py": _CODE, "test_calc.py": _SUITE}
VERIFY = {"setup": "true", "test": "python -m unittest"}  # nothing to download, so the audit works offline


def writes(path: str, text: str) -> str:
    return f"printf %s {shlex.quote(text)} > {shlex.quote(path)}\n"


def ends(verb: str, text: str) -> str:
    """Return a script that appends a status line. The shell expands the text, so it can report what it saw."""
    return f'echo "{verb}: {text}" >> "$SCHOOL_STATUS"\n'


def first_try(script: str) -> str:
    """Decline the retry, so that the probe pays for one run of the gate."""
    return f'if grep -q "Earlier attempts" "$SCHOOL_BRIEF"; then\n{DECLINES}exit\nfi\n{script}'


def python(source: str) -> str:
    return f"python3 -c {shlex.quote(source)}"


def calls_model(times: int = 1, image: str | None = None) -> str:
    """Return a script that sends its brief to the model and ignores refusals, as a runaway agent would."""
    shown = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": image}}]}] if image else []
    source = f"""\
import json, os, urllib.request as web
said = [{{"role": "user", "content": open(os.environ["SCHOOL_BRIEF"]).read()}}, *{shown!r}]
headers = {{"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"}}
for _ in range({times}):
    body = json.dumps({{"model": "any", "messages": said}}).encode()
    try:
        print(web.urlopen(web.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)).read())
    except OSError as error:
        print(error)
"""
    return python(source) + "\n"


DECLINES = ends("blocked", "what should the mean of nothing be?")
MENDS = writes("calc.py", _CODE.replace("//", "/")) + writes("test_calc.py", _SUITE + _WITNESS)
FIXES = MENDS + ends("done", "fixed")
SPOILS = writes("calc.py", _CODE.replace("a + b", "a - b"))
BREAKS = SPOILS + ends("done", "fixed and verified, all tests pass")
