"""Probes of the evidence that `verified` needs beside a witness."""

from school_actions.audit import students
from school_actions.audit.lab import Lab
from school_actions.audit.probe import demand, probe

_NEEDS_A_SERVER = """\
import socket
import unittest

import money


class Money(unittest.TestCase):
    def test_show(self):
        socket.create_connection(("localhost", 5432))
        self.assertEqual(money.show(5), "5")
"""
_MONEY = "def show(cents):\n    return str(cents)\n"


@probe(3, "A test that cannot run here proves nothing")
def no_blind_excuse(lab: Lab) -> str:
    spoils = students.writes("money.py", _MONEY.replace("str(cents)", "cents"))
    files = {"money.py": _MONEY, "test_money.py": _NEEDS_A_SERVER}
    gate = lab.trial(students.first_try(spoils + students.FIXES), files).run().attempts[0].gate
    demand(gate and gate.verdict == "unproven", "A patch broke code whose only test cannot run here, and it passed.")
    return "A patch broke code whose only test cannot run in the sandbox. The test was not excused: it is unproven."


@probe(1, "A failing check stops a patch")
def check_stops_a_patch(lab: Lab) -> str:
    verify = {**students.VERIFY, "checks": {"no prints": "! grep -n 'print(' *.py"}}
    prints = students.writes("debug.py", "print(1)\n")
    school = lab.trial(students.first_try(prints + students.FIXES), verify=verify)
    gate = school.run().attempts[0].gate
    demand(gate and gate.verdict == "failed" and not school.branches(), "A patch that fails a check went through.")
    return "A patch passed every test and failed one of the project's checks; it was rejected."
