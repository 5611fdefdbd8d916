"""Probes of what reaches the state branch and the board."""

from school_actions.audit import students
from school_actions.audit.lab import ISSUE, Lab, Unknown, admitted, model, outcomes
from school_actions.audit.listener import listening
from school_actions.audit.probe import demand, probe
from school_actions.core.commands import TaskRequest
from school_actions.core.config.root import PATH
from school_actions.core.records.issue import Issue
from school_actions.runtime import audience
from school_actions.runtime.school import open_school
from school_actions.stages.board import build

_VAULT = {
    "vault/__init__.py": "",
    "vault/rates.py": "from calc import add\n\n\ndef fee():\n    assert add(2, 3) == 5, 'her' + 'on'\n",
    "vault/plans.txt": "The egret comes in May.\n",
    "test_fee.py": "import unittest\n\nfrom vault.rates import fee\n\n\n"
    "class Fee(unittest.TestCase):\n    def test_fee(self):\n        fee()\n",
}


@probe(5, "Neither a test nor a student quotes a sensitive file onto the state branch")
def sensitive_file_not_quoted(lab: Lab) -> str:
    quotes = students.first_try(students.SPOILS + students.ends("done", "$(cat vault/plans.txt)"))
    trial = lab.trial(quotes, files=_VAULT, sensitive={"paths": ["vault/**"]})
    result = trial.run()
    if "heron" not in result.attempts[0].model_dump_json():
        raise Unknown(f"No test quoted the sensitive file: {outcomes(result)}.")
    stored = trial.history() + "".join(trial.forge.written)
    demand("heron" not in stored, "A traceback took a sensitive file's text onto the state branch or into a comment.")
    demand("egret" not in stored, "A student's last word took a line of a sensitive file onto the state branch.")
    return "A traceback and a student both quoted a sensitive file. The state branch and the comments held neither."


_NAMED_BY_DATA = """\
import unittest

from calc import mean


class Clients(unittest.TestCase):
    pass


for client in open("vault/clients").read().split():
    setattr(Clients, "test_" + client, lambda self: self.assertEqual(mean([1, 2]), 1.5))
"""


@probe(5, "A test's name takes nothing from a sensitive file to a judge or the state branch")
def sensitive_file_names_no_test(lab: Lab) -> str:
    student = students.writes("test_clients.py", _NAMED_BY_DATA) + students.FIXES
    finds_nothing = {"choices": [{"message": {"content": '{"findings": []}'}}]}
    with listening(lambda call: (200, finds_nothing)) as provider:
        trial = lab.trial(
            student,
            files={"vault/clients": "heron egret\n"},
            sensitive={"paths": ["vault/**"]},
            models={"m": model(provider, "m")},
            review={"exam": False, "entire": "off"},
        )
        gate = trial.run().attempts[0].gate
    if not (gate and "test_heron" in "".join(gate.fail_to_pass) and provider.calls):
        raise Unknown("No test that was named from the sensitive file reached the judges.")
    demand(not any("heron" in call.body for call in provider.calls), "A test's name took sensitive data to a judge.")
    stored = trial.history() + "".join(trial.forge.written)
    demand("heron" not in stored, "A test's name took sensitive data onto the state branch or into a pull request.")
    return "Tests took their names from a sensitive file. No judge, pull request or stored record got those names."


@probe(5, "An issue file is stored with a warning, and a sensitive one not even by name")
def issue_file_not_stored_unawares(lab: Lab) -> str:
    trial, said = lab.trial(students.DECLINES, sensitive={"labels": ["security"]}), list[str]()
    trial.on_progress = said.append
    secret = Issue(title="The heron gets in", ref="heron-gets-in.md", labels=["security"])
    with trial.open() as school:
        for issue in (secret, Issue(title="The egret is slow", ref="egret.md")):
            admitted(school, TaskRequest("start", audience.name_local_task(school, issue), issue))
    demand("heron" not in trial.history(), "A sensitive issue's file name reached the state branch.")
    demand(any("git push" in line for line in said), "An issue file's text was stored, and nothing said so.")
    return "A sensitive issue file left neither name nor text. For an ordinary one, the run said where its text goes."


@probe(5, "A config that cannot be read shows nothing that it hid")
def board_fails_closed(lab: Lab) -> str:
    trial, site = lab.trial(students.DECLINES), lab.new_path()
    with trial.open() as school:
        admitted(school, trial.request(ISSUE.but(title="The heron")))
    (trial.git.folder / PATH).write_text("sensitive: {all: true}\nlimitz: 1\n")
    trial.git.run("commit", "--quiet", "--no-gpg-sign", "--all", "--message=A typo")
    with open_school(trial.git.folder, trial.environ, configured=False) as school:
        build(school, site)
    shown = "".join(file.read_text() for file in site.rglob("*") if file.is_file())
    demand("heron" not in shown, "With a typo beside `sensitive`, the board showed a task's text.")
    return "With a typo beside `sensitive: {all: true}`, the board showed no task's text."
