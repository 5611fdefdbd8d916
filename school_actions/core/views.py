"""What each audience may see of a record. A field of sensitive work is private until it is named here."""

import re
from collections.abc import Container, Sequence
from typing import Any, TypeVar, cast

from school_actions.core import globs
from school_actions.core.reasons import CODES
from school_actions.core.records.base import Record
from school_actions.core.records.claim import Claim
from school_actions.core.records.exam import ExamReport, Mark
from school_actions.core.records.gate import Evidence, Gate, Reason, Witness
from school_actions.core.records.issue import Issue
from school_actions.core.records.ledger import Score
from school_actions.core.records.review import Entire, Finding, Review
from school_actions.core.records.spend import Outage, Spend, Stop
from school_actions.core.records.task import Attempt
from school_actions.core.records.work import Work
from school_actions.core.text import clip

R = TypeVar("R", bound=Record)
WITHHELD = "(withheld: the task is sensitive)"
IN_SENSITIVE_FILE = "(a test in a sensitive file)"
_NOT_KEPT = "Its output could quote a sensitive file, and shows only in a local run."
TESTS = ("fail_to_pass", "regressions", "flaky")  # a verdict's lists of ids
WORD = re.compile(r"\w+")

# The fields that hold nothing that an issue, a student, a test or a judge wrote.
FACTS: dict[type[Record], str] = {
    Attempt: "claim round ended outcome spend score outage stop work gate review exam refused_by swept entire",
    Entire: "status findings spend outage stop sandbox",
    Evidence: "kind title status summary figures codes",
    ExamReport: "chore fixed kept failed",
    Finding: "judge severity proof",
    Gate: "verdict base tree chore evidence reasons tests_run provable gaming seconds sandbox",
    Issue: "labels source number open author",
    Outage: "kind model until",
    Reason: "code",
    Review: "status judges findings exam_run exam_failed spend outage stop sandbox",
    Stop: "kind detail",
    Work: "ending tree spend outage stop seconds sandbox notes",
}
# Of the records that carry what a program printed, the fields that do not.
UNPRINTED: dict[type[Record], str] = {
    Finding: "judge severity summary path line kind test proof",
    Gate: f"{FACTS[Gate]} notes witnesses",
    Mark: "test path shown passed_before passed",
    Reason: "code remedy",
    Witness: "",
}
_WHOLE = (Claim, Score, Spend)  # the claims and the ledger hold these in any case
# The outages that quote no agent.
_OWN_WORDS = ("rate_limit", "overload", "window", "balance", "key", "account", "retention", "gate", "run")


def public(record: R, sensitive: bool) -> R:
    """Return the view for a job's log, a commit status or a model that keeps data."""
    return cast(R, _facts(record)) if sensitive else record


def stored(attempt: Attempt, sensitive: bool) -> Attempt:
    """Return the view for the state branch: the public one, at a bounded size."""
    return public(attempt.but(gate=attempt.gate and trimmed(attempt.gate)), sensitive)


def screened(record: R, hidden: Sequence[str]) -> R:
    """Return the view of an ordinary task where tests can read `hidden` files, which their output may quote."""
    return cast(R, _unprinted(record, hidden)) if hidden else record


def blanked(name: str, known: Container[str]) -> str:
    """Return a test's id with only the known words. A test can take its name from any file that it reads."""
    return WORD.sub(lambda word: word[0] if word[0] in known else "…", name)


def trimmed(gate: Gate) -> Gate:
    """Cut a verdict down to what a person and the next brief need."""
    reasons = [reason.but(detail=clip(reason.detail, 3000)) for reason in gate.reasons[:20]]
    lists = {name: getattr(gate, name)[:50] for name in TESTS}
    return gate.but(reasons=reasons, **lists)


def _facts(value: Any) -> Any:
    if isinstance(value, list):
        return [_facts(item) for item in value]
    if not isinstance(value, Record) or isinstance(value, _WHOLE):
        return value
    named = {name: _facts(getattr(value, name)) for name in FACTS[type(value)].split()}
    return type(value)(**named, **_placeholders(value))


def _placeholders(record: Record) -> dict[str, str | None]:
    """Return the school's own words for the texts that a record cannot do without."""
    match record:
        case Attempt(outage=Outage() as outage):
            return {"summary": _facts(outage).detail}
        case Attempt():
            return {"summary": record.summary if record.stop else f"{record.outcome} {WITHHELD}"}
        case Finding():
            return {"summary": WITHHELD}
        case Issue():
            return {"title": WITHHELD, "ref": "" if record.source == "file" else record.ref}
        case Outage(kind="refusal", model=model):  # the provider's reason may tell what the task is about
            return {"detail": f"Model {model} refused on safety grounds {WITHHELD}. Add another model."}
        case Outage(kind=kind):
            return {"detail": record.detail if kind in _OWN_WORDS else f"The {kind} was unavailable {WITHHELD}."}
        case Reason():
            return {"message": f"{record.code} {WITHHELD}"}
        case Work():
            return {"refusal": record.refusal and WITHHELD}
    return {}


def _unprinted(value: Any, hidden: Sequence[str]) -> Any:
    if isinstance(value, list):
        return [_unprinted(item, hidden) for item in value]
    if not isinstance(value, Record):
        return value
    kind = type(value)
    names = UNPRINTED[kind].split() if kind in UNPRINTED else kind.model_fields
    return kind(**{name: _unprinted(getattr(value, name), hidden) for name in names}, **_names(value, hidden))


def _names(record: Record, hidden: Sequence[str]) -> dict[str, object]:
    """Return what stands for a record's words: the cause of a reason, and the names of open files and their tests."""

    def test(name: str) -> str:
        bare = re.sub(r"(?s)\[.*\]", "", name)  # parameters may be read from any file
        return IN_SENSITIVE_FILE if globs.matches(bare.partition("::")[0], hidden) else bare

    match record:
        case Gate():
            return {name: [test(each) for each in getattr(record, name)] for name in TESTS}
        case Witness():
            return {"test": test(record.test)}
        case Reason(code=code, path=path):
            cause = CODES[code].cause if code in CODES else f"{code}."
            message = f"{cause} {_NOT_KEPT}" if record.detail else cause
            place = {} if globs.matches(path or "", hidden) else {"path": path, "line": record.line}
            return {"message": message, **place}
    return {}
