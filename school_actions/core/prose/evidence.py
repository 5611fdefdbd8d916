"""The gate's verdict and the judges' findings, in words."""

from collections.abc import Sequence

from school_actions.core.records.gate import Evidence, Gate, Reason
from school_actions.core.records.review import Finding
from school_actions.core.records.task import Attempt
from school_actions.core.text import clip, code, count, dollars, fenced, inline, one_line

_SHOWN = 5


def place(item: Reason | Finding) -> str:
    return f"{item.path}:{item.line}" if item.path and item.line else item.path or ""


def headline(gate: Gate) -> str:
    if gate.verdict != "verified":
        return one_line(gate.reasons[0].message, 400) if gate.reasons else "The gate gave no reason."
    if gate.chore:
        return f"A chore: old tests run every changed line; {count(gate.tests_run, 'test')} ran with no regression."
    proof = count(len(gate.witnesses) or len(gate.fail_to_pass), "test")
    return f"{proof} failed before and passed after; {count(gate.tests_run, 'test')} ran with no regression."


def status(item: Evidence) -> str:
    """Say what became of one kind of evidence, without its title."""
    word = item.status.replace("_", " ")
    return f"{word}. {item.summary}" if item.summary else word


def plain(gate: Gate, *, details: int = 1200) -> str:
    """For a terminal, and for the next student's brief."""
    lines = [f"{gate.verdict}: {headline(gate)}" if gate.verdict == "verified" else gate.verdict]
    lines += [f"  {item.title}: {status(item)}" for item in gate.evidence]
    for reason in gate.reasons[: 2 * _SHOWN]:
        lines.append(f"  [{reason.code}] {reason.message}" + (f" ({place(reason)})" if reason.path else ""))
        if reason.detail and details:
            lines += [f"      | {line}" for line in clip(reason.detail.strip(), details).splitlines()]
        if reason.remedy:
            lines.append(f"      Next: {reason.remedy}")
    if len(gate.reasons) > 2 * _SHOWN:
        lines.append(f"  and {len(gate.reasons) - 2 * _SHOWN} more reasons")
    for label, tests in (("fail to pass", gate.fail_to_pass), ("regressions", gate.regressions), ("flaky", gate.flaky)):
        if tests:
            lines.append(f"  {label}: {some([one_line(test) for test in tests])}")
    lines += [f"  note: {note.message}" for note in gate.notes]
    if gate.sandbox == "none":
        lines.append("  note: this ran with no sandbox.")
    return "\n".join(lines)


def markdown(gate: Gate) -> str:
    parts = [f"**Gate: {gate.verdict}.**" + (f" {headline(gate)}" if gate.verdict == "verified" else "")]
    if gate.evidence:
        rows = [f"| {inline(item.title)} | {inline(status(item))} |" for item in gate.evidence]
        parts.append("\n".join(["| Evidence | Result |", "|---|---|", *rows]))
    if gate.witnesses:
        rows = [
            f"| {cell(witness.test)} | fails {cell(last_line(witness.before)) if witness.before else ''} | passes |"
            for witness in gate.witnesses[:_SHOWN]
        ]
        parts.append("\n".join(["| Witness | On the base | With this change |", "|---|---|---|", *rows]))
    items = [
        f"- {code(reason.code)} {inline(reason.message)}"
        + (f" ({code(place(reason))})" if reason.path else "")
        + (f" *{inline(reason.remedy)}*" if reason.remedy else "")
        for reason in gate.reasons[: 2 * _SHOWN]
    ]
    items += [f"- Regressions: {some([code(test) for test in gate.regressions])}"] if gate.regressions else []
    items += [f"- Flaky, so not counted: {some([code(test) for test in gate.flaky])}"] if gate.flaky else []
    items += [f"- {inline(note.message)}" for note in gate.notes[:_SHOWN]]
    items += ["- **This ran with no sandbox.**"] if gate.sandbox == "none" else []
    parts += ["\n".join(items)] if items else []
    if output := next((reason.detail for reason in gate.reasons if reason.detail), ""):
        parts.append(folded("Output", fenced(clip(output, 3000))))
    return "\n\n".join(parts)


def finding_line(finding: Finding) -> str:
    proof = "" if finding.proof == "untested" else f", {finding.proof} by a test"
    where = f" {code(place(finding))}" if finding.path else ""
    return f"**{finding.severity}** ({inline(finding.judge)}{proof}){where}: {inline(finding.summary)}"


def folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _SHOWN} more" if len(items) > _SHOWN else ""
    return ", ".join(items[:_SHOWN]) + more


def cell(text: str) -> str:
    return code(text, 120).replace("|", "\\|")


def last_line(text: str) -> str:
    """The line of a failure that says most: pytest's first `E` line, or else the last."""
    lines = [line for line in text.splitlines() if line.strip()] or [""]
    return next((line[1:] for line in lines if line.startswith("E ")), lines[-1])


def ending(attempt: Attempt) -> str:
    return f"{attempt.claim.student}: {attempt.outcome}, {dollars(attempt.spend.usd)}. {attempt.summary}"
