"""Marking the exam: each of its files on the base, and on the candidate's code under the base's harness."""

import re
from concurrent.futures import ThreadPoolExecutor

from school_actions.core.reasons import reason
from school_actions.core.records.exam import Exam, ExamFile, Mark, Marks
from school_actions.core.records.issue import Issue
from school_actions.core.text import clip, printable
from school_actions.gate.split import Split
from school_actions.project.environment import prepare
from school_actions.project.trial import NO_TESTS, Trial, run_file
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import SetupFailed

_AT_ONCE = 4
_MESSAGE_CHARACTERS = 1500
_PLAIN_WORDS = {"and", "are", "for", "from", "has", "import", "must", "not", "should", "test", "tests", "the", "with"}


def mark(ctx: RunContext, exam: Exam, issue: Issue, tree: str) -> Marks:
    """Find out by running what each test is for, and whether the candidate passes it. Struck tests are left out."""
    if not exam.files:
        return Marks()
    ctx.say("Running the exam")
    try:
        marks = _sit(ctx, exam, issue, tree)
    except SetupFailed as error:  # a disk can also fill while the tests run
        return Marks(problem=error.reason)
    if ctx.stop():
        return Marks(problem=reason("stopped", "The school was put on hold while the exam ran."))
    struck = {(strike.path, strike.test) for strike in exam.struck}
    binding = [each for each in marks if each.passed_before or not exam.chore]  # a chore changes no behaviour
    return Marks(tests=[each for each in binding if (each.path, each.test) not in struck])


def _sit(ctx: RunContext, exam: Exam, issue: Issue, tree: str) -> list[Mark]:
    on_base, on_candidate = prepare(ctx), prepare(ctx, tree)
    split = Split(ctx.trees, ctx.base, tree, ctx.trees.changes(ctx.base, tree), on_candidate.projects)
    marks = []
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        befores = [pool.submit(run_file, on_base, ctx.base, file) for file in exam.files]
        afters = [pool.submit(_on_candidate, on_candidate, split, file) for file in exam.files]
        for file, before, after in zip(exam.files, befores, afters, strict=True):
            marks += _marks(file, before.result(), after.result(), issue)
    return marks


def _on_candidate(environment: Environment, split: Split, file: ExamFile) -> Trial:
    """Run the file where no helper or setting of the student's can reach it, unless it cannot load without them."""
    trial = run_file(environment, split.under_old_tests, file)
    if not trial.results and split.under_old_tests != split.written:  # old tests may no longer compile beside it
        return run_file(environment, split.written, file)
    return trial


def _marks(file: ExamFile, before: Trial, after: Trial, issue: Issue) -> list[Mark]:
    def marked(test: str, passed_before: bool, passed: bool, was: str, now: str) -> Mark:
        was, now = (printable(clip(text, _MESSAGE_CHARACTERS)) for text in (was, now))
        facts = {"path": file.path, "shown": file.shown, "passed_before": passed_before, "passed": passed}
        return Mark.model_validate({"test": printable(test), "before": was, "after": now, **facts})

    if not (before.results or after.results):
        lacking = after.problem != NO_TESTS and _lacks_what_is_asked(file, after.problem, issue)
        return [marked(file.path, False, False, before.problem, after.problem)] if lacking else []
    found = []
    for test in {**before.results, **after.results}:
        old, new = before.results.get(test), after.results.get(test)
        if (first := old or new) and first.status == "skipped":
            continue
        if new is None and after.results and not after.problem and _renamed(test, before, after):
            continue
        was = old.message if old else before.problem
        now = new.message if new else after.problem or "It was not run."
        found.append(marked(test, bool(old and old.status == "passed"), bool(new and new.status == "passed"), was, now))
    return found


def _renamed(test: str, before: Trial, after: Trial) -> bool:
    """Whether a test has another id now, as one does whose parameters are made from the code's values."""
    family = test.partition("[")[0]
    return any(other.partition("[")[0] == family for other in after.results if other not in before.results)


def _lacks_what_is_asked(file: ExamFile, problem: str, issue: Issue) -> bool:
    """Whether a file that loads on neither side fails over a name that the issue gives. Otherwise it is only broken."""
    error, test, asked = (set(re.findall(r"\w{3,}", text.lower())) for text in (problem, file.content, issue.text))
    return bool(error & test & asked - _PLAIN_WORDS)
