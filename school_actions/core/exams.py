"""The rules of the exam: which failures stand, and what may be told of them."""

import hashlib
import re
from collections.abc import Iterable, Sequence

from school_actions.core.config.root import Config
from school_actions.core.records.claim import Admission
from school_actions.core.records.exam import Exam, ExamReport, Mark, Marks
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Finding, Strike, WrittenTest
from school_actions.core.text import count, one_line

_QUOTED = re.compile(r"""(?<!\w)[a-z]{0,2}(?:"([^"\n]*)"|'([^'\n]*)'|`([^`\n]*)`)""")
_NUMBER = re.compile(r"\d+(?:[.,_]\d+)*")
_SEPARATORS = ("::", " > ", ".", "/")
_GAP = "…"
_TOLD = 8  # failing tests that a retry hears of


def applies(admission: Admission) -> bool:
    """Whether an attempt has an exam. Without judges to appeal to, or with a real commit's tests, it has none."""
    return admission.claim.kind == "ship" and admission.claim.mode != "direct-PR"


def has_examiner(config: Config) -> bool:
    """Whether anyone sets exams: the configured examiner, or else the model of a judge who is no command."""
    by_model = any(not (judge and judge.command) for judge in (config.judges.cto, config.judges.coo))
    return config.review.exam and bool(config.judges.examiner or (config.models and by_model))


def is_due(admission: Admission, exam: Exam | None) -> bool:
    """Whether work that is taken up again lacks its exam, which was lost with a run or set for another question."""
    claim = admission.claim
    return exam is None and claim.resumes is not None and not claim.regate and applies(admission)


def statement(admission: Admission) -> Issue:
    """Return the issue with what maintainers have added to it."""
    added = "".join(f"\n\nA maintainer added:\n{item.text}" for item in admission.guidance)
    return admission.issue.but(body=admission.issue.body + added)


def question(issue_digest: str, admission: Admission) -> str:
    """Return what identifies the requirement. An edit, a `/fix` or a new comment changes it, and renews the exam."""
    said = [issue_digest, *(item.text for item in admission.guidance), *filter(None, [admission.discussion])]
    return hashlib.sha256(repr(said).encode()).hexdigest()[:16]


def is_named(test: str, name: str) -> bool:
    """Whether `name` is the test's id or its last parts, with or without its parameters."""
    forms = {test, test.partition("[")[0], test.rpartition("/")[0] if "::" in test.rpartition("/")[0] else test}
    endings = tuple(separator + name for separator in _SEPARATORS)
    return bool(name) and any(form == name or form.endswith(endings) for form in forms)


def standing(marks: Marks, struck: Iterable[Strike]) -> list[Mark]:
    """Return the failures that no strike covers."""
    gone = {(strike.path, strike.test) for strike in struck}
    return [mark for mark in marks.failures if (mark.path, mark.test) not in gone]


def strikes(marks: Marks, asked: Sequence[Strike], exam: Exam, issue: Issue) -> list[Strike]:
    """Resolve the CTO's strikes to failing tests. One without a reason, or for a test that passes, is none."""
    found = []
    for mark in marks.failures:
        why = next((strike.why for strike in asked if strike.why and is_named(mark.test, strike.test)), None)
        if why:
            found.append(Strike(test=mark.test, path=mark.path, why=without_inputs(why, exam, issue)))
    return found


def clears_signs(marks: Marks) -> bool:
    """Whether inputs that the student never saw show the fix to be general."""
    return not marks.failures and any(not mark.shown and not mark.passed_before for mark in marks.tests)


def objection(failures: Sequence[Mark], exam: Exam, issue: Issue, said: Sequence[str] = ()) -> Finding:
    """Return the veto of a failed exam, in words for the next brief: the kinds of behaviour, and no input."""
    kinds = {
        "of the issue's own example": [mark for mark in failures if mark.shown],
        "of what the issue asks for, with other inputs": [m for m in failures if not (m.shown or m.passed_before)],
        "of behaviour that worked before and must not change": [m for m in failures if m.passed_before and not m.shown],
    }
    counts = [f"{count(len(marks), 'test')} {kind}" for kind, marks in kinds.items() if marks]
    lines = [f"{mark.test}: {mark.after}" if mark.shown else _behaviour(mark, exam, issue) for mark in failures[:_TOLD]]
    lines += [without_inputs(text, exam, issue) for text in said[:_TOLD]]
    return Finding(
        judge="exam",
        severity="HIGH",
        summary=f"It fails {' and '.join(counts)}.",
        kind="breaks other behaviour" if all(mark.passed_before for mark in failures) else "incomplete fix",
        proof="demonstrated",
        detail="\n".join(f"- {line}" for line in dict.fromkeys(lines) if line),
    )


def _behaviour(mark: Mark, exam: Exam, issue: Issue) -> str:
    """Return what the examiner says that a test checks, or else the words of its name."""
    described = next((each.checks for each in exam.purposes if each.checks and is_named(mark.test, each.test)), "")
    name = re.split(r"[\[(/]", mark.test.partition("::")[2])[0].rpartition("::")[2]
    return without_inputs(described or re.sub(r"(?i)^test", "", name).replace("_", " ").strip(), exam, issue)


def without_inputs(text: str, exam: Exam, issue: Issue) -> str:
    """Blank every number and quotation that the issue lacks, and every string of the hidden tests."""
    text, known = one_line(text, 600), issue.text
    strings = set()
    for file in (file for file in exam.files if not file.shown):
        strings |= {" ".join("".join(groups).split()) for groups in _QUOTED.findall(file.content)}
    for string in sorted(strings, key=len, reverse=True):
        if len(string) > 2 and string not in known and string != text:  # some runners name a test by a string
            text = re.sub(rf"(?<!\w){re.escape(string)}(?!\w)", _GAP, text)
    text = _QUOTED.sub(lambda quoted: quoted[0] if "".join(quoted.groups("")) in known else _GAP, text)
    numbers = set(_NUMBER.findall(known))
    return _NUMBER.sub(lambda number: number[0] if number[0] in numbers else _GAP, text)


def report(exam: Exam, marks: Marks | None, struck: Sequence[Strike], issue: Issue, *, accepted: bool) -> ExamReport:
    """Return what may be stored and shown. The hidden part is given away only once the work is accepted."""
    marks = marks or Marks()
    every = list(dict.fromkeys([*exam.struck, *struck]))
    passing = [mark for mark in marks.tests if mark.passed]
    hidden = [WrittenTest(path=file.path, content=file.content) for file in exam.files if not file.shown]
    return ExamReport(
        summary=without_inputs(exam.summary, exam, issue),
        problem=exam.problem,
        chore=exam.chore,
        examples=[mark for mark in marks.tests if mark.shown][:_TOLD],
        fixed=sum(not mark.passed_before for mark in passing),
        kept=sum(mark.passed_before for mark in passing),
        failed=len(standing(marks, every)),
        struck=every if accepted else [each.but(test=without_inputs(each.test, exam, issue)) for each in every],
        offered=hidden if accepted else [],
    )


def keeps_example(given: str, written: str) -> bool:
    """Whether a student's version of a shown file still says all that it said. It may add to it, or reformat it."""
    body = [line for line in given.splitlines() if not re.match(r"\s*(?:import|from|use)\b", line)]
    words = iter(re.findall(r"\w+|[<>=!]=|[<>]", written))
    return all(word in words for word in re.findall(r"\w+|[<>=!]=|[<>]", "\n".join(body)))
