"""A test that fails on the base too is excused only if it says nothing about this change."""

from school_actions.core.reasons import listing
from school_actions.core.text import count
from school_actions.gate.failures import Results, about, mostly_red
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.reach import Reach
from school_actions.gate.runs import passed
from school_actions.gate.suite import Suite
from school_actions.languages.running.base import Lines
from school_actions.repo.source import Source

# With one of these, a test that fails here may well pass in a real checkout, so other tests cannot stand in for it.
_UNLIKE_A_CHECKOUT = ("lfs-missing", "submodule-missing", "dependency-missing")


def check(inspection: Inspection) -> Findings:
    found = inspection.in_each_project(_check_project)
    if inspection.complete:
        excused = found.figures.get("excused")
        found.summary = f"Excused {count(excused, 'test')} with no bearing on this change." if excused else "None."
    return found


def _check_project(suite: Suite, found: Findings) -> None:
    results, own = suite.old_run.results, suite.own_run
    red = {test: now for test, now in suite.excused.items() if not (own and passed(own, test))}
    skipped = {test: now for test, now in results.items() if now.status == "skipped" and not now.expected_failure}
    lacks = [note for note in suite.environment.notes if note.code in _UNLIKE_A_CHECKOUT]
    if suite.excused:
        found.add(excused=len(suite.excused))
    if why := mostly_red(red, results):
        found.reasons.append(why)
    elif lacks and (blind := _could_run(suite, suite.changed, red, {})):
        clause = f"{lacks[0].message} Without that, {count(len(blind), 'test')} that might run the change cannot pass"
        found.reasons.append(about("tests-cannot-run", clause, blind))
    elif blind := _could_run(suite, suite.unrun, red, skipped):
        places = listing(sorted(suite.unrun) or _data(suite))
        cause = next(iter(blind.values())).headline[:160] or "skipped"
        clause = f"No passing test runs all that changed in {places}, and {count(len(blind), 'test')} that might"
        found.reasons.append(about("tests-cannot-run", f"{clause} cannot pass here, even on the base ({cause})", blind))
    elif suite.excused:
        clause = f"Excused {count(len(suite.excused), 'test')} that failed on the base too"
        found.reasons.append(about("old-failure", clause, suite.excused))


def _data(suite: Suite) -> list[str]:
    """Return the changed files that have no lines to measure, such as templates. Manifests aside."""
    edits, profile = suite.split.edits("code", project=suite.project), suite.language.profile
    others = [edit.path for edit in edits if edit.old is not None and not suite.language.is_source(edit.path)]
    return [path for path in others if not (profile and path.endswith(profile.markers))]


def _could_run(suite: Suite, changed: Lines, red: Results, skipped: Results) -> Results:
    """Return the tests that might run these lines, or read changed data.

    Most suites skip some tests everywhere, so a single skipped test counts only if it names that code itself.
    One that the base switches off for good would not run in a checkout either.
    """
    lines = {path: set[int]() for path in _data(suite)} | dict(changed)
    if suite.broken or not lines or not (red or skipped):
        return {}
    source = Source(suite.split.trees, suite.split.written)
    reach = Reach(dict(source.texts(filter(suite.language.is_source, source.files))), lines)
    blind = {}
    for test, now in {**red, **skipped}.items():
        if reach.could_run(test, now.path) if test in red or now.whole else reach.names_them(test, now.path):
            blind[test] = now
    base = Source(suite.split.trees, suite.split.base)
    off = [test for test, now in blind.items() if test not in red and now.path and not now.whole]
    off = [test for test in off if suite.language.is_switched_off(base.text(blind[test].path or ""), test)]
    return {test: now for test, now in blind.items() if test not in off}
