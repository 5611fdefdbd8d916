"""Each attempt's timeline, as the data that board.js shows when a task is opened.

An attempt's facts and its words are built apart, so that a field added to a record never reaches a page by itself.
"""

from typing import Any

from school_actions.board.facts import BoardState, Visibility
from school_actions.board.tasks import Line
from school_actions.core.prose import evidence, pull
from school_actions.core.records.gate import Gate
from school_actions.core.records.memory import Episode
from school_actions.core.records.review import Review
from school_actions.core.records.task import Attempt
from school_actions.core.text import clip, count

Data = dict[str, Any]
_TEXT, _OUTPUT, _DIFF = 4000, 2000, 20_000  # characters
_STEPS, _STEP = 60, 600  # of a trajectory: its last steps, and characters of each
_TESTS = 10
_EVIDENCE = {"held": "holds", "objected": "objects", "not_run": "not_run"}  # on this page, `held` is a task's state


class Timelines:
    def __init__(self, facts: BoardState, visibility: Visibility) -> None:
        self._visibility = visibility
        self._patches = facts.patches
        self._episodes = {(each.task, each.attempt): each for each in facts.episodes if not each.sensitive}

    def of(self, line: Line) -> Data:
        task = line.task
        data: Data = {"links": line.links, "attempts": [self._attempt(line, each) for each in task.attempts]}
        if line.told:
            data["issue"] = clip(task.issue.body, _TEXT)
            data["guidance"] = [[said.by, clip(said.text, _TEXT)] for said in task.guidance]
            data["branch"] = task.published and task.published.branch
        if task.approval and not self._visibility.public:
            data["approved"] = f"Approved by {task.approval.by} at commit {task.approval.commit[:10]}."
        return data

    def _attempt(self, line: Line, attempt: Attempt) -> Data:
        data = _facts(attempt)
        if line.told and self._visibility.of_attempt(attempt):
            episode = self._episodes.get((line.task.id, attempt.number))
            patch = self._patches.get(line.task.patches.get(attempt.number, ""), "")
            data["words"] = _words(attempt, episode, patch)
        return data


def _facts(attempt: Attempt) -> Data:
    claim, work, gate, review = attempt.claim, attempt.work, attempt.gate, attempt.review
    return {
        "number": attempt.number,
        "student": claim.student,
        "outcome": attempt.outcome,
        "started": claim.started,
        "ended": attempt.ended,
        "cost": pull.cost(attempt.spend),
        "score": attempt.score and round(attempt.score.total),
        "routed": f"{claim.role}, {claim.model_name or claim.agent}; {claim.difficulty} task, round {attempt.round}",
        "interrupted": attempt.outage.kind if attempt.outage else attempt.stop and attempt.stop.kind,
        "work": work and {"ending": work.ending, "seconds": work.seconds, "sandbox": work.sandbox},
        "gate": gate
        and {"verdict": gate.verdict, "seconds": gate.seconds, "sandbox": gate.sandbox, "tally": _run(gate)},
        "review": review and {"status": review.status, "tally": _judged(review)},
    }


def _run(gate: Gate) -> str:
    return evidence.headline(gate) if gate.verdict == "verified" else f"{count(gate.tests_run, 'test')} ran."


def _judged(review: Review) -> str:
    exam = f" The exam: {review.exam_failed} of {review.exam_run} failed." if review.exam_run else ""
    return f"{count(len(review.findings), 'finding')} from {count(len(review.judges), 'judge')}.{exam}"


def _words(attempt: Attempt, episode: Episode | None, patch: str) -> Data:
    """Gather an attempt's text, without the exam: students may be able to read a board."""
    words: Data = {"summary": attempt.summary, "why": attempt.claim.why, "entire": attempt.entire}
    if work := attempt.work:
        words |= {"message": clip(work.message, _TEXT), "report": clip(work.report or "", _DIFF)}
        words |= {"paths": evidence.some(work.paths), "diff": (episode and episode.diff) or clip(patch, _DIFF)}
        words["notes"] = work.notes
    if episode and episode.trajectory:
        words["steps"] = [[step.kind, clip(step.text, _STEP)] for step in episode.trajectory.steps[-_STEPS:]]
    if attempt.gate:
        words["evidence"] = _evidence(attempt.gate)
    if attempt.review:
        words["findings"] = [
            _item(f.severity, f.summary, evidence.place(f), f"{f.judge}, {f.proof}", f.detail)
            for f in attempt.review.findings
        ]
    return words


def _evidence(gate: Gate) -> list[list[str]]:
    items = [_item(_EVIDENCE[each.status], each.title, "", each.summary) for each in gate.evidence]
    items += [_item(r.code, r.message, evidence.place(r), r.remedy, r.detail) for r in gate.reasons]
    items += [_item("witness", "Fails on the base, passes now.", w.test, "", w.before) for w in gate.witnesses[:_TESTS]]
    proof = [] if gate.witnesses else gate.fail_to_pass
    for tag, tests in (("fail to pass", proof), ("regression", gate.regressions), ("flaky", gate.flaky)):
        items += [_item(tag, count(len(tests), "test"), evidence.some(tests))] if tests else []
    return items + [_item("note", note.message, evidence.place(note)) for note in gate.notes]


def _item(tag: str, text: str, place: str, remark: str = "", output: str = "") -> list[str]:
    return [tag, clip(text, _TEXT), place, remark, clip(output, _OUTPUT)]
