"""The pull request's description, for a reader who knows nothing of the school.

Its first screen says what was wrong and what changed, shows the issue's example before and after, gives what each
check found, and ends with where to look.
"""

from collections.abc import Sequence

from school_actions.core.prose import evidence, exam
from school_actions.core.prose.pull import cost
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.records.review import Finding, WrittenTest
from school_actions.core.records.task import Attempt, Task
from school_actions.core.text import clip, code, count, fenced, inline

_FILES, _ROWS, _ITEMS = 8, 3, 8
_TITLES = {"witness": "A test that fails without the change", "footprint": "What else it touches"}
_ROUTINE = ("patch", "build", "gaming", "excuses", "footprint")  # a row only where they object
_OFFERED_CHARACTERS = 24_000


def body(task: Task, attempt: Attempt, files: Sequence[tuple[str, str]], base_moved: bool) -> str:
    """Word the pull request. `files` pairs each changed path with its size of change."""
    assert attempt.gate
    parts = [
        f"Closes #{task.issue.number}." if task.issue.number and not task.foreign else "",
        _what(task, attempt, files),
        _example(attempt, attempt.gate),
        _verdict(attempt.gate),
        _checks(attempt, attempt.gate),
        _where_to_look(attempt, attempt.gate),
        _offered(task, attempt),
        _origin(task, attempt, base_moved),
    ]
    return "\n\n".join(filter(None, parts))


def _what(task: Task, attempt: Attempt, files: Sequence[tuple[str, str]]) -> str:
    lines = []
    if not task.sensitive:
        lines.append(f"**What was wrong:** {inline((attempt.exam and attempt.exam.summary) or task.issue.title)}")
    said = (
        f"{inline(attempt.work.message, 600)} *(its author's words)* " if attempt.work and attempt.work.message else ""
    )
    more = f" and {len(files) - _FILES} more" if len(files) > _FILES else ""
    changed = ", ".join(f"{code(path)} ({size})" for path, size in files[:_FILES])
    return "\n\n".join([*lines, f"**What changed:** {said}{changed}{more}"])


def _example(attempt: Attempt, gate: Gate) -> str:
    """Show the issue's example, or else the change's own tests, before and after."""
    examples = [
        mark for mark in (attempt.exam.examples if attempt.exam else ()) if mark.passed and not mark.passed_before
    ]
    failed = [(mark.test, mark.before) for mark in examples] or [(each.test, each.before) for each in gate.witnesses]
    if not failed:
        return ""
    rows = ["| The issue's example | Before | After |" if examples else "| Test | Before | After |", "|---|---|---|"]
    for test, before in failed[:_ROWS]:
        how = evidence.cell(evidence.last_line(before)) if before else ""
        rows.append(f"| {evidence.cell(test)} | fails {how} | passes |")
    return "\n".join(rows)


def _verdict(gate: Gate) -> str:
    if gate.verdict == "verified":
        return "**Result: verified.**"
    return "**Result: unproven. A person must judge this.** Comment `/approve`, `/fix <what to change>` or `/reject`."


def _checks(attempt: Attempt, gate: Gate) -> str:
    rows = []
    if attempt.exam:
        rows.append(("Tests written from the issue, without sight of the change", exam.result(attempt.exam)))
    else:
        rows.append(("Tests written from the issue", f"None. {exam.UNTIED}."))
    for item in gate.evidence:
        if item.status == "objected" or (item.summary and item.kind not in _ROUTINE):
            rows.append((_TITLES.get(item.kind, item.title), item.summary))
    rows.append(("Automatic review", _review(attempt)))
    return "\n".join(["| Check | Result |", "|---|---|", *(f"| {inline(a)} | {inline(b)} |" for a, b in rows)])


def _review(attempt: Attempt) -> str:
    review = attempt.review
    if attempt.claim.mode == "direct-PR":
        return "Not reviewed: a person approves in its place (/approve)."
    if review is None or review.status == "not_reviewed":
        return "Not reviewed: no model or reviewer is configured."
    remarks = sum(finding.proof != "refuted" for finding in review.findings)
    found = f"{count(remarks, 'remark')} below, and none blocks" if remarks else "no objection"
    return f"{count(len(review.judges), 'reading')}: {found}."


def _where_to_look(attempt: Attempt, gate: Gate) -> str:
    items = ["**This ran with no sandbox.**"] if gate.sandbox == "none" else []
    items += _some([_reason(each, f" *{inline(each.remedy)}*" if each.remedy else "") for each in gate.reasons])
    items += _some([_reason(each) for each in sorted(gate.notes, key=lambda note: note.path is None)])
    for strike in attempt.exam.struck[:_ITEMS] if attempt.exam else ():
        items.append(f"{code(strike.test)}, written from the issue, fails and was set aside: {inline(strike.why)}")
    if attempt.review:
        items += _some([_finding(finding) for finding in attempt.review.findings])
        items += [inline(note) for note in attempt.review.notes]
    items += [inline(note) for note in attempt.work.notes] if attempt.work else []
    if not items:
        return ""
    text = "\n".join(["**Where to look**\n", *(f"- {item}" for item in items)])
    if output := next((each.detail for each in gate.reasons if each.detail), ""):
        text += "\n\n" + evidence.folded("Output", fenced(clip(output, 3000)))
    return text


def _reason(reason: Reason, more: str = "") -> str:
    return inline(reason.message) + (f" ({code(evidence.place(reason))})" if reason.path else "") + more


def _finding(finding: Finding) -> str:
    proof = "" if finding.proof == "untested" else f" ({finding.proof} by a test)"
    where = f" {code(evidence.place(finding))}" if finding.path else ""
    return f"**{finding.severity}**{proof}{where}: {inline(finding.summary)}"


def _some(items: list[str]) -> list[str]:
    return items[:_ITEMS] + ([f"and {len(items) - _ITEMS} more"] if len(items) > _ITEMS else [])


def _offered(task: Task, attempt: Attempt) -> str:
    """Offer the hidden tests, and those with which a reviewer showed a fault, each whole or not at all."""
    findings = [*task.required, *(attempt.review.findings if attempt.review else ())]
    tests: list[WrittenTest] = [each.test for each in findings if each.test and each.proof == "demonstrated"]
    tests += attempt.exam.offered if attempt.exam and not task.sensitive else []
    shown, room = [], _OFFERED_CHARACTERS
    for test in dict.fromkeys(tests):
        fits = len(test.content) <= room
        room -= len(test.content) * fits
        shown.append(
            f"{code(test.path)}\n\n{fenced(test.content)}" if fits else f"{code(test.path)} is too long to show."
        )
    return evidence.folded("More tests that were run, offered for the suite", "\n\n".join(shown)) if shown else ""


def _origin(task: Task, attempt: Attempt, base_moved: bool) -> str:
    claim = attempt.claim
    who = f"{code(claim.student)} ({claim.agent}{', ' + inline(claim.model_name) if claim.model_name else ''})"
    tries = count(sum(each.counts for each in task.attempts), "attempt")
    moved = f" {code(claim.base_branch)} has moved since; the newer commits were not tested." if base_moved else ""
    return (
        f"<sub>Written by the agent {who} in {tries}, for {cost(task.spend)}. Tested on {claim.base[:10]}.{moved}</sub>"
    )
