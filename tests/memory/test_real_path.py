"""Memory through the `school` program."""

import base64
import json

import pytest

from tests.support.loop import BREAKS, FIXES, Local, local_school, script
from tests.support.repos import git

SECRET = "planted-5e8d1c7b9a"


def test_context_needs_no_sandbox_key_or_state(tmp_path):
    here = local_school(tmp_path, {"ada": FIXES}, {"vault/mean.py": "mean = 1\n"}, sensitive={"paths": ["vault/**"]})
    ran = here("context", "--issue-file", here.issue)
    assert ran.code == 0 and ran.data["files"][0]["path"] == "calc.py" and ran.data["cycle"].startswith("loop-")
    assert [bool(items) for items in ran.data["layers"].values()] == [True, True, False, False]
    assert "vault" not in ran.stdout
    assert git(here.repo, "status", "--short", "--ignored") == "" and git(here.repo, "branch") == "* main"


@pytest.mark.parametrize("outcomes", [["accepted"], ["rejected", "accepted"]], ids="-".join)
@pytest.mark.large
def test_a_lesson_reaches_the_next_brief_from_a_fresh_clone(tmp_path, outcomes):
    leak = f"echo {SECRET} {base64.b64encode(SECRET.encode()).decode()} ann@example.com /home/ann/x"
    breaks = "rejected" in outcomes
    ada = f"""
if grep -q 'Lessons from this repository' "$SCHOOL_BRIEF" && grep -q negative "$SCHOOL_BRIEF"; then
    cat "$SCHOOL_BRIEF"; {script(status="blocked: I have read it")}
elif grep -q test_add "$SCHOOL_BRIEF"; then {FIXES}
else {leak}; {(BREAKS if breaks else FIXES).replace("done: fixed", "done: MY-CLAIM")}
fi"""
    first = local_school(tmp_path, {"ada": ada})
    assert first.run(env={"DEPLOY_TOKEN": SECRET}).outcomes == outcomes
    history = first.history()
    assert "[redacted] [redacted] [email] ~/x" in history and SECRET not in history

    git(tmp_path, "clone", "-q", str(first.repo), "clone")
    second = Local(tmp_path / "clone", tmp_path / "next.md")
    second.issue.write_text("mean() rounds negative values down\n")
    layers = second("context", "--issue-file", second.issue).data["layers"]
    assert len(layers["archival"]) == len(layers["episodic"]) == len(outcomes)
    assert second.run().outcomes == ["declined"]
    newest = max(path for path in second.state_files() if path.startswith("data/trajectories/"))
    brief = "\n".join(step["text"] for step in json.loads(second.state(newest))["trajectory"]["steps"])
    assert ("broke `tests/test_calc.py::test_add`" in brief) == breaks
    assert "proved by `tests/test_mean.py::test_fraction`" in brief
    assert "last in loop-" in brief and "MY-CLAIM" not in brief
