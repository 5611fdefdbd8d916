"""A pull request's whole life under the real act, and what of it the first release's callers get."""

import json
import re

import pytest

from tests.act.test_loop import ALL_FIVE, PASSED, outcomes, task
from tests.support.act import CALLERS
from tests.support.act.toolkit import ROOT
from tests.support.loop import judge, script
from tests.support.repos import CALC, CALC_FIX

pytestmark = pytest.mark.large
CALLS_A_ROUND = 30
CI = {".github/workflows/ci.yml": "name: ci\non: [push, pull_request]\n"}
DECISION, ANSWER, LINT, REVIEW = "never round it", "let it raise", "D100 missing docstring", "Mention it in the notes"
LOG = f"##[group]Run pip install .\nnoise\n##[group]Run ruff check\ncalc.py:1:1: {LINT}\n##[error]exit code 1\n"
THEIRS = CALC["calc.py"].replace("len(values)", "len(values)  # theirs")
DOCSTRING = '"""A calculator."""\n'
RESOLVED = DOCSTRING + THEIRS.replace("//", "/")
# It does each step only if the school has told it what people said, and fails otherwise.
STUDENT = f"""
told() {{ grep -qF "$1" "$SCHOOL_BRIEF"; }}
if ! told "{DECISION}"; then exit 1
elif grep -q '^<<<<<<<' calc.py; then {script({"calc.py": RESOLVED}, "done: Keep both changes")}
elif told "{REVIEW}"; then
  thread=$(grep -o 'thread [0-9][0-9]*' "$SCHOOL_BRIEF" | cut -c 8-)
  echo "working: answer $thread: the notes have it now" >> "$SCHOOL_STATUS"
  {script({"NOTES.md": "A mean is exact."}, "done: Describe the mean in the notes")}
elif told "{LINT}" && ! told noise; then
  {script({"calc.py": DOCSTRING + CALC_FIX["calc.py"]}, "done: Give the module a docstring")}
elif told "{ANSWER}"; then {script(CALC_FIX, "done: Use true division in mean()")}
else {script(status="blocked: What is the mean of nothing?")}
fi"""
HEARS = judge(before=f"grep -q '{DECISION}' || exit 1")
FIRST_RELEASE = {f".github/workflows/{path.name}": path.read_text() for path in ROOT.glob("tests/release/callers/*")}
SNIPPET = {".github/workflows/school.yml": re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "README.md").read_text())[1]}


class Life:
    def __init__(self, rig):
        self.rig, self.hub, self.calls = rig, rig.hub, {}

    def round(self, title, name, event, workflow="school.yml"):
        """Run the event and whatever it dispatches of the loop, and return the last run."""
        before, sent = len(self.hub.api_calls), len(self.hub.dispatches)
        run = self.rig.run(name, event, workflow=workflow)
        for dispatch in self.hub.dispatches[sent:]:
            assert dispatch["workflow"] == "school.yml"
            run = self.rig.run_dispatch()
        self.calls[title] = len(self.hub.api_calls) - before
        assert self.calls[title] <= CALLS_A_ROUND, self.hub.api_calls[before:]
        return run

    def says(self, text, number=1):
        return self.round(text, "issue_comment", self.hub.comment(number, text, "bob"))

    def cycle(self, title):
        return self.round(title, "schedule", self.hub.event(), "school-cycle.yml")

    def subjects(self):
        assert self.hub.statuses(self.hub.pulls[2].head) == PASSED
        return self.hub.git("log", "--format=%s", f"main..{self.hub.pulls[2].head}").splitlines()


def test_from_a_decision_in_a_comment_to_the_merge(rig_with):
    life = Life(rig_with({"ada": STUDENT}, CALLERS | CI, judges={"cto": HEARS, "coo": HEARS}))
    hub = life.hub
    hub.ci("main", {"lint": None}, event="push")
    hub.comment(1, f"We {DECISION}.", by="bob")

    run = life.round("question", "issues", hub.label(1, "school", "bob"))
    assert outcomes(hub) == ["declined"], run.log
    assert all(part in hub.comments(1)[-1].body for part in ("@trish", "What is the mean of nothing?"))

    hub.comment(1, f"Just {ANSWER}.", by="trish")
    run = life.says("/retry")
    assert run.jobs == ALL_FIVE, run.log
    pull = hub.pulls[2]
    assert (life.subjects(), pull.reviewers) == (["Use true division in mean()"], ["bob"])
    assert ["Approve workflows to run" in comment.body for comment in hub.comments(2)] == [True]

    run = life.round("red CI", "workflow_run", hub.ci(pull.branch, {"lint": LOG}))
    assert life.subjects()[0] == "Give the module a docstring", run.log
    assert life.round("green CI", "workflow_run", hub.ci(pull.branch, {"lint": None})).jobs == {}

    woken = hub.review(2, "", [{"path": "calc.py", "line": 7, "body": REVIEW}], "bob", "CHANGES_REQUESTED")
    review = hub.event(by="bob", review={"state": "changes_requested", "body": ""}, pull_request=hub.pull_json(pull))
    wake = life.round("wake-up", "pull_request_review", review | {"action": "submitted"}, "school-review-wake.yml")
    assert wake.jobs == {"wake": "success"}, wake.log
    run = life.round("review", "workflow_run", woken)
    assert life.subjects()[0] == "Describe the mean in the notes", run.log
    assert "the notes have it now" in hub.inline_comments(2)[-1]["body"]

    tip = hub.push("main", {"calc.py": THEIRS})
    run = life.cycle("conflict")
    assert (hub.git("rev-parse", f"{pull.head}^"), life.subjects()) == (tip, [pull.title]), run.log

    tip = hub.push("main", {"README.md": "More.\n"})
    run = life.round("approved and behind", "workflow_run", hub.review(2, "", by="bob", state="APPROVED"))
    assert (set(run.jobs), hub.git("rev-parse", f"{pull.head}^")) == ({"admit", "verify", "record"}, tip), run.log
    assert life.subjects() == [pull.title]

    hub.merge(2)
    run = life.cycle("merge")
    assert (task(hub)["fate"], task(hub)["state"], list(hub.pulls)) == ("merged", "done", [2]), run.log
    assert (hub.read("main", "calc.py"), hub.read("main", "NOTES.md")) == (RESOLVED.strip(), "A mean is exact.")
    assert outcomes(hub) == ["declined", *["accepted"] * 5]
    print("API calls:", json.dumps(life.calls))


def opened(rig_with, callers):
    life = Life(rig_with({"ada": STUDENT}, callers | CI))
    life.hub.comment(1, f"We {DECISION}, and {ANSWER}.", by="bob")
    run = life.round("label", "issues", life.hub.label(1, "school", "bob"))
    assert run.jobs == ALL_FIVE | {"keys": "success"}, run.log
    return life, life.hub, life.hub.pulls[2]


def test_the_first_releases_callers_mend_ci_and_answer_a_review_at_the_cycle(rig_with):
    life, hub, pull = opened(rig_with, FIRST_RELEASE)
    hub.ci("main", {"lint": None}, event="push")
    hub.ci(pull.branch, {"lint": LOG})
    run = life.cycle("red CI")
    assert life.subjects()[0] == "Give the module a docstring", run.log
    hub.review(2, REVIEW, by="bob", state="CHANGES_REQUESTED")
    run = life.cycle("review")
    assert life.subjects()[0] == "Describe the mean in the notes", run.log


def test_the_readmes_snippet_takes_up_a_review_and_a_conflict_on_a_command(rig_with):
    life, hub, pull = opened(rig_with, SNIPPET)
    hub.review(2, REVIEW, by="bob", state="CHANGES_REQUESTED")
    run = life.says("/fix", 2)
    assert life.subjects()[0] == "Describe the mean in the notes", run.log
    tip = hub.push("main", {"calc.py": THEIRS})
    run = life.says("/rebase", 2)
    assert (hub.git("rev-parse", f"{pull.head}^"), hub.read(pull.head, "calc.py")) == (tip, RESOLVED.strip()), run.log
