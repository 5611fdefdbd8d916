"""Any run may die, be held or meet a failing GitHub at any point. `make test` takes a sample; `test-all` takes all."""

import errno
import random
import subprocess

import pytest

from school_actions.audit.students import DECLINES, FIXES
from school_actions.loop import holds
from tests.faults.harness import Harness, Killed
from tests.support import loop
from tests.support.remote import remote_school

JUDGES = {"cto": loop.judge({"severity": "LOW", "path": "calc.py", "line": 6, "summary": "Mind the empty list."})}
PATHS = {"done": (FIXES, 30), "held": (DECLINES, 22)}  # the student, and how many boundaries its run has


def cases(state, sample, step=1):
    points = range(0, PATHS[state][1], step)
    quick = random.Random(state).sample(points, sample)
    return [pytest.param(state, at, marks=() if at in quick else pytest.mark.large) for at in points]


@pytest.fixture
def harness(state, tmp_path, monkeypatch):
    with remote_school(tmp_path, {"ada": PATHS[state][0]}, judges=JUDGES) as remote:
        yield Harness(remote, monkeypatch)


def raising(error):
    def fault():
        raise error

    return fault


@pytest.mark.parametrize("state", PATHS)
def test_the_cases_below_cover_every_boundary(harness, state):
    harness.run()
    assert len(harness.passed) == PATHS[state][1]
    harness.check(state)


@pytest.mark.parametrize(("state", "at"), [*cases("done", 1), *cases("held", 1)])
def test_a_killed_or_cancelled_run(harness, state, at):
    harness.run(at, raising(Killed()), lasting=True)
    harness.recover()
    harness.check(state)


@pytest.mark.parametrize(("state", "at"), cases("done", 0, step=2))
def test_a_hold_at_each_point(harness, state, at):
    remote, before = harness.remote, []

    def hold():
        with remote.run() as school:
            holds.hold_school(school, "A test", "bob")
        before.extend([len(harness.payments), "before push" in harness.passed])

    harness.run(at, hold)
    harness.recover()
    assert len(harness.payments) == before[0]
    assert before[1] or (remote.hub.pulls == {} and len(remote.mentions()) == 1)
    with remote.run() as school:
        holds.release_school(school)
    harness.recover()
    harness.check(state)


@pytest.mark.parametrize(("state", "at"), cases("done", 0, step=5))
def test_a_write_that_finds_the_disk_full(harness, state, at):
    harness.run(at, raising(OSError(errno.ENOSPC, "No space left on device")))
    harness.recover()
    harness.check(state)


@pytest.mark.parametrize("state", PATHS)
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.large
def test_a_github_that_fails_limits_and_loses_replies(harness, state, seed):
    dice = random.Random(f"{state}{seed}")
    for method, path in [
        ("POST", "/comments$"),
        ("PATCH", "."),
        ("POST", "/statuses/"),
        ("POST", "/pulls$"),
        ("POST", "/reviews$"),
        ("GET", "/repos/"),
        ("POST", "receive-pack"),
    ]:
        kind = dice.choice([500, 502, "rate", "lost", "502-after"])
        harness.remote.hub.fail(
            method, path, kind, times=dice.choice([1, 2, 9]) if kind != "rate" else 1, skip=dice.randrange(2)
        )
    harness.run()
    harness.recover()
    harness.check(state)


@pytest.mark.large
def test_a_really_full_disk_is_one_message_and_loses_nothing(tmp_path):
    school = loop.local_school(tmp_path, {"ada": loop.FIXES}, {"big.bin": random.Random(0).randbytes(2_000_000)})
    (tmp_path / "small").mkdir()
    mount = 'mount -t tmpfs -o size=1m none "$TMPDIR" && exec "$@"'
    run = [*loop.PROGRAM, "run", "--repo", school.repo, "--issue-file", school.issue]
    env = loop.environment({"TMPDIR": str(tmp_path / "small")})
    full = subprocess.run(
        ["unshare", "-rm", "sh", "-c", mount, "sh", *run], env=env, capture_output=True, text=True, check=False
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False), full.stderr
    assert {row["score"] for row in school.rows()} == {None}
    assert school.run().outcomes == ["accepted"]


@pytest.mark.parametrize("state", ["done"])
@pytest.mark.large
def test_a_resumed_run_that_dies_too_keeps_the_patch(harness, state):
    harness.run(13, raising(Killed()), lasting=True)  # after the gate
    harness.passed.clear()
    harness.run(5, raising(Killed()), lasting=True)  # with its claim made and nothing uploaded
    harness.recover()
    harness.check(state)
    assert [attempt.outcome for attempt in harness.remote.task().attempts] == ["unavailable"] * 2 + ["accepted"]
