"""Which changed lines no passing test ran. A note, except for a chore, where the old tests must run them all.

A measured run never decides alone whether a test passes, since a tracer can change that.
"""

from school_actions.core.reasons import listing, reason
from school_actions.core.text import count
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.lines import changed_lines, ranges
from school_actions.gate.runs import plan_for
from school_actions.gate.suite import MOST_MEASURED, Suite
from school_actions.languages.registry import profile_of
from school_actions.languages.running.base import Lines, Plan, TestRun

_PROGRAMS = (".sh", ".bash", ".c", ".cc", ".cpp", ".h", ".pyx", ".sql", ".rb", ".php", ".cs", ".swift", ".vue")


def check(inspection: Inspection) -> Findings:
    chore = inspection.terms.chore
    found = inspection.in_each_project(lambda suite, found: _check_project(suite, found, chore=chore))
    changed, unrun = found.figures.get("changed", 0), found.figures.get("unrun", 0)
    if inspection.complete and not found.figures.get("unmeasured"):
        lines = f"{changed - unrun} of {count(changed, 'changed line')}"
        found.summary = f"Passing {'old ' if chore else ''}tests ran {lines}." if changed else "None of them can run."
    return found


def _check_project(suite: Suite, found: Findings, *, chore: bool) -> None:
    split, language = suite.split, suite.language
    tree = split.under_old_tests if chore else split.written
    edits = [edit for edit in split.edits("code", project=suite.project) if edit.new and _is_program(edit.path)]
    if len(edits) > MOST_MEASURED:
        changed = {edit.path: {1} for edit in edits}
    else:
        paths = [edit.path for edit in edits if not language.is_cosmetic(edit)]
        changed = {path: lines for path in paths if (lines := changed_lines(split.trees, split.base, tree, path))}
    own = {path: lines for path, lines in changed.items() if path.endswith(language.endings)}
    measurable = own and len(edits) <= MOST_MEASURED and language.meter(suite.project)
    unrun = _unrun(suite, tree, own, changed_tests_first=not chore) if measurable else None
    unmeasured = sorted(changed if unrun is None else changed.keys() - own.keys())
    suite.changed = changed
    suite.unrun = {path: changed[path] for path in unmeasured} | dict(unrun or {})
    found.add(changed=_size(changed), unrun=_size(unrun or {}), unmeasured=len(unmeasured))
    if unrun:
        places = [f"{path}:{ranges(lines)}" for path, lines in sorted(unrun.items())]
        lines_said = f"{count(_size(unrun), 'changed line')}: {listing(places)}"
        message = f"No passing {'old ' if chore else ''}test runs {lines_said}."
        code, first = "not-covered" if chore else "lines-not-run", min(unrun)
        found.reasons.append(reason(code, message, path=first, line=min(unrun[first]), detail="\n".join(places)))
    if unmeasured and chore:
        message = f"Which lines the tests run cannot be measured here for {listing(unmeasured)}."
        found.reasons.append(reason("not-covered", message, path=unmeasured[0]))


def _is_program(path: str) -> bool:
    return bool(profile_of(path)) or path.endswith(_PROGRAMS)


def _size(lines: Lines) -> int:
    return sum(map(len, lines.values()))


def _unrun(suite: Suite, tree: str, changed: Lines, *, changed_tests_first: bool) -> Lines | None:
    """Return the lines that no passing test runs, or None if they cannot be measured. It runs no more than it must."""
    left, whole = changed, None
    if changed_tests_first and suite.targets.files:
        run = suite.measured_targets()
        if run.missed is None and not run.problem:
            return None
        if _all_passed(run):
            left = _without(left, _ran(left, run))
        if "files" not in suite.picks and not run.problem:
            whole = run
    if not left:
        return left
    whole = whole or suite.measure(tree, Plan(), left)
    if whole.missed is None or whole.problem:
        return None
    passing = {test: now.path for test, now in whole.results.items() if now.status == "passed"}
    ran = _ran(left, whole) if passing else {}
    if not (ran and (failing := _failing(whole))):
        return _without(left, ran)
    suite.judged.wait()  # if the patch broke them, the further runs are of no use
    # Lines that failing tests run too count only if passing tests run them without those.
    alone = suite.measure(tree, plan_for(failing), ran)
    doubtful = ran if alone.missed is None else _ran(ran, alone)
    apart = {test: path for test, path in passing.items() if path not in failing.values()}
    for tests in (passing, apart):  # some runners can only choose whole files
        if doubtful and tests and _all_passed(run := suite.measure(tree, plan_for(tests), doubtful)):
            doubtful = _without(doubtful, _ran(doubtful, run))
            break
    return _without(left, _without(ran, doubtful))


def _failing(run: TestRun) -> dict[str, str | None]:
    return {test: now.path for test, now in run.results.items() if now.bad or now.expected_failure}


def _all_passed(run: TestRun) -> bool:
    return not run.problem and not _failing(run) and any(now.status == "passed" for now in run.results.values())


def _ran(lines: Lines, run: TestRun) -> Lines:
    """Return those of the lines that the run did not miss. A file that it does not report was never loaded."""
    missed = run.missed or {}
    return _without({path: lines[path] for path in lines.keys() & missed.keys()}, missed)


def _without(lines: Lines, others: Lines) -> Lines:
    return {path: rest for path, own in lines.items() if (rest := own - others.get(path, set()))}
