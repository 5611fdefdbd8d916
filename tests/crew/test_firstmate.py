"""The FirstMate crew: fake FirstMate and Orca, and under them real worktrees, agent and gateway."""

import uuid
from types import SimpleNamespace

import pytest

from school_actions.crew.firstmate import watch
from tests.support.fake_crew import FakeCrew
from tests.support.model_server import KEY, ModelServer, say, shell
from tests.support.repos import CALC, CALC_FIX
from tests.support.students import DONE, FIX, Classroom, endless, processes_with

STUDENT = {"agent": "firstmate", "harness": "mini-swe-agent", "run_on_host": True}
SUBMIT = shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")


def rarely(*case):
    return pytest.param(*case, marks=pytest.mark.large)


def classroom(tmp_path, crew, server, student=STUDENT, environ=None, **options):
    return Classroom(tmp_path, student, server=server, environ=crew.environ | (environ or {}), **options)


def test_brief_spawn_export_record_and_only_then_teardown(tmp_path):
    crew, recorded = FakeCrew(tmp_path / "a crew"), []
    work_line = f"{FIX} && git commit -qam Fix && echo new > loose.txt && env && git remote -v"
    with ModelServer(shell(f'{work_line} && echo "done [at=1] [key=a]: fixed" >> "$SCHOOL_STATUS"'), SUBMIT) as server:
        room = classroom(tmp_path, crew, server, environ={"GITHUB_TOKEN": "write-token-1"})
        work = room.attempt(
            record=lambda work, _: recorded.append((work, crew.commands, len(crew.worktrees))),
            brief="Fix {TASK}.\nDelivery contract: mode=direct-PR\n",
        )
    assert (work.ending, work.message, work.paths, work.sandbox) == ("done", "fixed", ["calc.py", "loose.txt"], "host")
    assert recorded == [(work, ["fm-brief.sh", "fm-spawn.sh"], 1)]
    assert (crew.commands[-1], crew.worktrees) == ("fm-teardown.sh", [])
    assert room.read("calc.py").decode() == CALC_FIX["calc.py"]
    assert "You are a crewmate" in server.requests[0].text and "Fix {TASK}." in server.requests[0].text
    assert work.spend.calls == 2
    assert "on the host" in work.notes[0]
    seen = str(crew.calls) + server.requests[1].text
    assert KEY not in seen and "write-token-1" not in seen and str(tmp_path / "repo") not in server.requests[1].text


@pytest.mark.large
def test_a_commit_that_the_worktree_no_longer_shows_is_exported(tmp_path, monkeypatch):
    monkeypatch.setattr("school_actions.crew.firstmate.mate.sys", SimpleNamespace(platform="darwin"))
    crew = FakeCrew(tmp_path / "crew", "a-mac", "teardown-fails")
    with ModelServer(
        shell(f"{FIX} && git commit -qam Fix && git checkout -q --detach HEAD^ && {DONE}"), SUBMIT
    ) as server:
        room = classroom(tmp_path, crew, server, environ={"FM_STATE_OVERRIDE": str(tmp_path / "elsewhere")})
        room.attempt()
    assert room.read("calc.py").decode() == CALC_FIX["calc.py"]
    assert (crew.commands[-2:], crew.worktrees) == (["fm-teardown.sh", "orca worktree rm"], [])


def test_the_worktree_stays_if_the_outcome_cannot_be_recorded(tmp_path):
    def full_disk(work, trajectory):
        raise OSError("No space left on device")

    crew = FakeCrew(tmp_path / "crew")
    with ModelServer(shell(FIX), SUBMIT) as server, pytest.raises(OSError, match="No space"):
        classroom(tmp_path, crew, server).attempt(record=full_disk)
    assert (crew.worktrees[0] / "calc.py").read_text() == CALC_FIX["calc.py"]


@pytest.mark.large
def test_a_scout_reports_and_has_no_patch(tmp_path):
    crew = FakeCrew(tmp_path / "crew")
    with ModelServer(shell(f'{FIX}; echo "It floors." > "$SCHOOL_REPORT"; {DONE}'), SUBMIT) as server:
        work = classroom(tmp_path, crew, server).attempt(scout=True)
    assert (work.ending, work.report, work.tree) == ("done", "It floors.", None)
    assert [path.read_text() for path in crew.home.glob("data/*/report.md")] == ["It floors.\n"]


@pytest.mark.parametrize(
    ("faults", "installed", "where", "said"),
    [
        rarely([], {"firstmate": False}, "host", ["fm-brief.sh is neither", "through Orca"]),
        (["spawn-fails"], {}, "host", ["no free slot", "through Orca"]),
        (["spawn-fails", "create-refused"], {}, "bwrap", ["no free slot", "cannot worktree that", "in the sandbox"]),
        rarely(["spawn-fails", "orca-starting"], {}, "bwrap", ["no free slot", "not ready", "in the sandbox"]),
        (["dead-terminal"], {}, "bwrap", ["no status line", "no status line", "in the sandbox"]),
        ([], {"orca": False}, "host", ["through FirstMate"]),
    ],
)
def test_falls_back_and_says_so(tmp_path, monkeypatch, faults, installed, where, said):
    if "dead-terminal" in faults:
        monkeypatch.setattr(watch, "FIRST_LINE_SECONDS", 0.1)
    crew = FakeCrew(tmp_path / "crew", *faults, **installed)
    with ModelServer(shell(FIX), SUBMIT) as server:
        work = classroom(tmp_path, crew, server).attempt()
    assert (work.ending, work.paths, work.sandbox, work.spend.calls) == ("done", ["calc.py"], where, 2)
    assert all(part in note for part, note in zip(said, work.notes, strict=True))
    assert crew.worktrees == []


def test_sensitive_paths_keep_the_student_off_the_host(tmp_path):
    crew = FakeCrew(tmp_path / "crew")
    with ModelServer(shell(FIX), SUBMIT) as server:
        options = {"files": CALC | {"vault/key": "k"}, "config": {"sensitive": {"paths": ["vault/**"]}}}
        work = classroom(tmp_path, crew, server, **options).attempt()
    assert (work.sandbox, work.paths, crew.calls) == ("bwrap", ["calc.py"], [])


def test_the_hold_ends_every_process_and_keeps_the_work(tmp_path):
    crew, beat = FakeCrew(tmp_path / "crew"), tmp_path / f"beat-{uuid.uuid4().hex}"
    with ModelServer(
        shell(f'{FIX}; {endless(beat)}; echo "working: looping" >> "$SCHOOL_STATUS"; sleep 200')
    ) as server:
        room = classroom(tmp_path, crew, server)
        room.hold_after = "ada: looping"
        work = room.attempt()
    assert (work.stop.kind, work.paths, crew.worktrees) == ("hold", ["calc.py"], [])
    assert processes_with(beat.name) == []


@pytest.mark.large
def test_one_that_is_blocked_and_waits_is_ended_with_its_question(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "SETTLE_SECONDS", 0.1)
    with ModelServer(shell('echo "needs-decision: Which mean?" >> "$SCHOOL_STATUS"; sleep 200')) as server:
        work = classroom(tmp_path, FakeCrew(tmp_path / "crew"), server).attempt()
    assert (work.ending, work.message) == ("blocked", "Which mean?")


@pytest.mark.large
def test_the_time_limit_holds_on_the_host(tmp_path):
    with ModelServer(shell("sleep 200")) as server:
        config = {"limits": {"minutes_per_attempt": 0.05}}
        work = classroom(tmp_path, FakeCrew(tmp_path / "crew"), server, config=config).attempt()
    assert work.ending == "timeout"


@pytest.mark.large
def test_hermes_is_the_default_harness(tmp_path):
    with ModelServer(shell(f"{FIX} && {DONE}"), say("Ok.")) as server:
        student = {"agent": "firstmate", "run_on_host": True}
        room = classroom(tmp_path, FakeCrew(tmp_path / "crew"), server, student)
        work = room.attempt()
    assert (work.ending, work.paths, work.sandbox, room.trajectory.agent) == ("done", ["calc.py"], "host", "hermes")
