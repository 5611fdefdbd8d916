"""One sitting: every student attempts every exercise once, through the same admission and stages as real work."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from school_actions.core.commands import TaskRequest
from school_actions.core.issue_file import task_id
from school_actions.core.records.task import Attempt
from school_actions.core.roster import NO_STUDENT
from school_actions.core.text import count, dollars
from school_actions.loop.run import admit_in_turn, make_attempt
from school_actions.loop.sweep import sweep
from school_actions.practice import mining
from school_actions.practice.grading import grade
from school_actions.practice.mining import Exercise
from school_actions.runtime import admitting
from school_actions.runtime.school import School
from school_actions.state import tasks

TESTED_PER_EXERCISE = 10  # commits that the gate may test for each exercise wanted
_TESTED_AT_LEAST = 30
_PATIENCE = timedelta(minutes=30)  # for a place among the tasks at work
_AGAIN = "Run `school practice` again to carry on."


@dataclass
class PracticeRun:
    exercises: list[Exercise] = field(default_factory=list)
    attempts: list[tuple[Exercise, Attempt]] = field(default_factory=list)  # this call's
    reason: str = ""  # why it ended early, and what to do

    @property
    def charged_usd(self) -> float:
        return sum(a.claim.reserved_usd if a.spend.usd is None else a.spend.usd for _, a in self.attempts)


def practise(school: School, limit: int, shard: tuple[int, int]) -> PracticeRun:
    sitting = PracticeRun()
    if not school.config.students:
        return PracticeRun(reason=NO_STUDENT)
    school.state.refresh()
    if refusal := admitting.ask(school, school.state.read(), "start", None):
        return PracticeRun(reason=refusal.reason)
    wanted, present = len(range(limit)[shard[0] - 1 :: shard[1]]), list(school.config.students)
    for exercise in _mine(school, sitting, wanted, shard):
        sitting.exercises.append(exercise)
        school.say(f"Exercise {len(sitting.exercises)} of {wanted}: {exercise.issue.title}")
        for student in list(present):
            attempt = _sit(school, sitting, exercise, student)
            if sitting.reason:
                return sitting
            if attempt and attempt.outage and attempt.outage.kind not in ("gate", "run"):
                present.remove(student)  # its key, model or agent would be missing for the next exercise too
        if not present:
            sitting.reason = f"No student is available. {sitting.attempts[-1][1].summary} {_AGAIN}"
            break
    return sitting


def _mine(school: School, sitting: PracticeRun, wanted: int, shard: tuple[int, int]) -> Iterator[Exercise]:
    """Lazily, so that nothing is tested that the budget will not reach."""
    if not wanted:
        return
    most = max(_TESTED_AT_LEAST, wanted * TESTED_PER_EXERCISE)
    commits = mining.promising(school)[shard[0] - 1 :: shard[1]][:most]
    found, unrunnable = 0, ""
    for commit, gate in mining.examined(school, commits):
        if gate.verdict == "unrunnable" and not unrunnable:
            unrunnable = f" The gate could not run on some: {gate.reasons[0].message} {gate.reasons[0].remedy}"
        if gate.verdict == "verified":
            yield mining.exercise(school, commit, gate)
            if (found := found + 1) == wanted:
                return
    if school.user.text("rev-parse", "--is-shallow-repository") == "true":
        fix = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
        sitting.reason = f"This is a shallow clone, which holds {count(found, 'usable commit')}. {fix}"
    elif not found:
        sitting.reason = (
            f"No usable commit was found ({len(commits)} tested): practice needs one that changes code and has a test "
            f"that fails without it. Commit fixes together with their tests, or start with `school run`.{unrunnable}"
        )


def _sit(school: School, sitting: PracticeRun, exercise: Exercise, name: str) -> Attempt | None:
    config, student = school.config, school.config.students[name]
    model = config.models[student.model].name if student.model else ""
    # The task's id comes from `ref`, so a student sits an exercise again only with another agent or model.
    issue = exercise.issue.but(ref=exercise.commit.id)
    task = task_id(issue.but(ref=f"practice {exercise.commit.id[:10]} {name} {student.agent} {model}"))
    sweep(school)
    stored = tasks.read_task(school.state.read(), task)
    if stored and stored.state == "done":
        school.say(f"{name}: {stored.attempts[-1].outcome} in an earlier run.")
        return None
    if model and sitting.charged_usd + config.limits.usd_per_attempt > config.routing.practice_usd + 1e-9:
        sitting.reason = (
            f"{dollars(sitting.charged_usd)} is spent, and one more attempt (limits.usd_per_attempt) could pass "
            f"routing.practice_usd, {dollars(config.routing.practice_usd)}. "
            + (_AGAIN if sitting.attempts else "Raise that budget.")
        )
        return None
    request = TaskRequest("start", task, issue, base=exercise.commit.parent, student=name)
    admitted = admit_in_turn(school, request, _PATIENCE)
    if admitted.bag is None:
        refusal = admitted.refusal
        if refusal and refusal.kind in ("hold", "budget", "full"):
            sitting.reason = f"{refusal.reason} {_AGAIN}"
        elif refusal:
            school.say(f"{name}: left out. {refusal.reason}")
        return None
    attempt = make_attempt(school, admitted.bag, partial(grade, school, exercise))
    sitting.attempts.append((exercise, attempt))
    return attempt
