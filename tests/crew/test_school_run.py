"""Agents on the real path, from an issue file to a verified branch."""

import pytest

from tests.support.fake_crew import FakeCrew
from tests.support.loop import FIXES, local_school
from tests.support.model_server import KEY, ModelServer, say, shell
from tests.support.repos import CALC_FIX, git


def competent(request):
    """A student that fixes the bug and submits, and judges that find nothing."""
    if not request.tools:
        return say('{"findings": []}')
    return shell(f"echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT\n{FIXES}")


@pytest.mark.parametrize("prefix", ["OPENAI", pytest.param("ANTHROPIC", marks=pytest.mark.large)])
def test_one_key_and_no_students_give_a_working_school(tmp_path, prefix):
    school = local_school(tmp_path, {})
    with ModelServer(competent) as server:
        url = server.base_url if prefix == "OPENAI" else server.url
        ran = school.run(env={f"{prefix}_API_KEY": KEY, f"{prefix}_BASE_URL": url})
    assert (ran.code, ran.outcomes) == (0, ["accepted"]), ran.stderr
    assert ran.data["attempts"][0]["cost_usd"] > 0
    assert git(school.repo, "show", f"{ran.data['branch']}:calc.py") == CALC_FIX["calc.py"].strip()
    assert KEY not in school.history() + ran.stdout + ran.stderr


@pytest.mark.large
def test_the_crews_patch_meets_the_gate_and_the_person_is_told_where_it_ran(tmp_path):
    crew = FakeCrew(tmp_path / "crew")
    student = {"agent": "firstmate", "harness": "mini-swe-agent", "model": "small", "run_on_host": True}
    with ModelServer(competent) as server:
        school = local_school(tmp_path, {"crew": student}, models={"small": server.model()})
        ran = school.run(env=crew.environ | server.environ)
    assert (ran.code, ran.data["attempts"][0]["verdict"]) == (0, "verified"), ran.stderr
    assert "Ran on the host" in ran.stderr and "Ran on the host" in school.history()
    assert (crew.commands[-1], crew.worktrees) == ("fm-teardown.sh", [])
