"""Doing something to a run at its n-th boundary: before or after a stage, a state write or a write to GitHub."""

import contextlib
from collections import Counter

from school_actions.core.errors import SchoolError
from school_actions.forge.github import GitHubForge
from school_actions.loop import run as loop
from school_actions.runtime.bookbag import PATCH
from school_actions.runtime.packing import PREFIX, pack
from school_actions.stages import dispatch
from school_actions.state.branch import StateBranch

_WRITES = ("push", "set_statuses", "propose", "advise", "show", "tell")
_ENDS_A_JOB = ("dispatch", "verify", "judge")


class Killed(BaseException):
    """Raised at every boundary from the fatal one on, so that no clean-up has any effect."""


class Harness:
    def __init__(self, remote, monkeypatch):
        self.remote, self.passed, self.strike = remote, [], None
        self.payments, self.patch_saved = Counter(), False
        for name in _WRITES:
            monkeypatch.setattr(GitHubForge, name, self._bounded(name, getattr(GitHubForge, name)))
        monkeypatch.setattr(StateBranch, "_move", self._bounded("state", StateBranch._move))
        monkeypatch.setattr(loop, "run_stage", self._bounded("stage", self._as_a_job(loop.run_stage)))
        monkeypatch.setattr(dispatch, "_environment", self._paid(dispatch._environment))
        monkeypatch.setattr("school_actions.state.branch.random.uniform", lambda low, high: 0)

    def run(self, at=None, fault=None, lasting=False):
        """Label the issue, and let `fault` happen at boundary number `at`, or with `lasting` from there on."""

        def strike(number):
            if at is not None and (number == at or (lasting and number > at)):
                self.strike, own = None, self.strike  # what the fault itself does has no boundaries
                try:
                    fault()
                finally:
                    self.strike = own

        self.strike = strike
        with contextlib.suppress(Killed, SchoolError, OSError):
            self.remote.label()
        self.strike = None

    def _boundary(self, name):
        if self.strike:
            self.passed.append(name)
            self.strike(len(self.passed) - 1)

    def _bounded(self, name, function):
        def bounded(*args, **more):
            self._boundary(f"before {name}")
            result = function(*args, **more)
            self._boundary(f"after {name}")
            return result

        return bounded

    def _as_a_job(self, run_stage):
        """A job's last step uploads the bookbag, which is all that outlives its runner."""

        def run(school, bag, stage):
            ran = run_stage(school, bag, stage)
            if stage in _ENDS_A_JOB:
                hub, file = self.remote.hub, pack(bag.folder, school.scratch / stage, stage)
                artifact = {
                    "run": school.runner.run,
                    "name": f"{PREFIX}-{stage}",
                    "files": {file.name: file.read_bytes()},
                }
                hub.artifacts.append({"id": next(hub.ids), **artifact})
                self.patch_saved |= bag.read(PATCH) is not None
            return ran

        return run

    def _paid(self, function):
        def paid(ctx, claim, tree):
            self.payments[claim.key] += 1
            return function(ctx, claim, tree)

        return paid

    def recover(self):
        """Cycles with no fault, as the schedule runs them."""
        self.remote.hub.faults.clear()
        for _ in range(2):
            tally = self.remote.cycle()
        assert (tally.problems, tally.started, tally.settled) == ([], [], [])

    def check(self, state):
        """What must hold after `reconcile`, whatever happened before."""
        hub, (tasks, rows, claims) = self.remote.hub, self.remote.state()
        task = tasks["issue-1"]
        assert (task.state, task.owed, claims) == (state, [], []), task.reason
        assert [row.attempt for row in rows] == [attempt.number for attempt in task.attempts]
        assert set(self.payments.values()) == {1}
        markers = Counter(comment.body.split("\n")[0] for comment in hub.all_comments)
        assert set(markers.values()) == {1}
        assert f"School: {state}" in next(c.body for c in hub.comments(1) if "school:status" in c.body)
        if state == "held":
            assert (len(self.remote.mentions()), hub.pulls) == (1, {})
            return
        (pull,) = hub.pulls.values()
        gate = task.attempt(task.published.attempt).gate
        assert (gate.verdict, gate.tree) == ("verified", hub.git("rev-parse", f"{pull.head}^{{tree}}"))
        assert hub.statuses(pull.head) == {"school/verify": "success", "school/review": "success"}
        assert (len(pull.reviews), len(self.payments)) == (1, 1)  # no patch lost, so no student paid again
