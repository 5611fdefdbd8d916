"""The project's own linters, formatters, type checkers and lock files: what passed on the base must still pass."""

import re
from collections.abc import Iterator, Sequence

from school_actions.core import globs
from school_actions.core.reasons import listing, reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import without_colour
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.runs import Abandoned, Decided
from school_actions.gate.suite import Suite
from school_actions.host.process import Finished
from school_actions.languages.base import Files, inside
from school_actions.languages.running import edits
from school_actions.workspace.model import Check

# What follows a file's name in the output of compilers and linters, of ESLint, and in a diff.
_LINE = r"(?:[:(]\[?(\d+)|\n\s+(\d+):\d+|.*\n(?:\+\+\+.*\n)?@@ -(\d+))"


def check(inspection: Inspection) -> Findings:
    names: list[str] = []
    found = inspection.in_each_project(lambda suite, found: names.extend(_check_project(suite, found)))
    found.add(passed=len(names))
    if names and inspection.complete:
        found.summary = f"Passed: {', '.join(dict.fromkeys(names))}."
    return found


def _check_project(suite: Suite, found: Findings) -> list[str]:
    """Run the checks, and return the names of those that pass."""
    split, project = suite.split, suite.project
    changed = [inside(project, path) for path in split.changes]
    checks = [each for each in project.checks if not each.files or any(globs.matches(p, each.files) for p in changed)]
    failures = dict(_failures(suite, split.written, checks, {}))
    # A patch can neither loosen a check's settings to pass it, nor tighten them so that the next run fails.
    if checks and (settings := _base_settings(suite)):
        again = [each for each in checks if each not in failures and not each.files]
        failures |= _failures(suite, split.written, again, settings)
    on_base = dict(_failures(suite, split.base, list(failures), {}))
    for each, done in failures.items():
        if each not in on_base:
            found.reasons.append(_objection(suite, each, done))
    if on_base:
        message = f"Not counted, since they fail on the base too: {listing([each.name for each in on_base])}."
        found.reasons.append(reason("old-check-failure", message, detail=next(iter(on_base.values())).output))
    return [each.name for each in checks if each not in failures]


def _base_settings(suite: Suite) -> Files:
    """Return the base's form of each changed file that tells the checks what to do."""
    words = {word.removeprefix("./") for each in suite.project.checks for word in each.command.split()}
    found = {}
    for edit in (part.edit for part in suite.split.parts):
        name = inside(suite.project, edit.path)
        started = (name in words and name.endswith(".sh")) or (name == "Makefile" and "make" in words)
        data = edit.old if started or name == ".editorconfig" else suite.language.with_base_settings(edit)
        if data != edit.new:
            found[edit.path] = data
    return found


def _failures(suite: Suite, tree: str, checks: Sequence[Check], files: Files) -> Iterator[tuple[Check, Finished]]:
    """Run the checks in turn. One that fails may have rewritten files, so the rest get a fresh copy."""
    waiting, project = list(checks), suite.project
    while waiting:
        with suite.environment.workspace(tree) as workspace:
            # Set-up may have renewed a lock file in the copy.
            locks = [path for each in waiting for path in _named(suite, tree, each.files)]
            for path, data in ({path: suite.split.trees.read(tree, path) for path in locks} | files).items():
                edits.write(workspace, path, data)
            while waiting:
                each = waiting.pop(0)
                argv = ["sh", "-c", each.command]
                done = workspace.run(argv, seconds=project.seconds, project=project, stop=suite.stop, services=False)
                if suite.abandoned:
                    raise Abandoned
                if done.ended == "stopped":
                    raise Decided(reason("stopped", "The school was put on hold while the checks ran."))
                if not done.ok:
                    yield each, done
                    break


def _named(suite: Suite, tree: str, patterns: Sequence[str]) -> list[str]:
    paths = suite.split.trees.entries(tree) if patterns else ()
    return [path for path in paths if globs.matches(inside(suite.project, path), patterns)]


def _objection(suite: Suite, check: Check, done: Finished) -> Reason:
    """Word a check's failure, at the first place in a changed file that its output names."""
    output = without_colour(done.output)
    places = []
    for path in suite.split.changes:
        name = rf"(?<![\w.-]){re.escape(inside(suite.project, path))}(?!\w)"
        if found := re.search(name + _LINE, output) or re.search(name, output):
            line = next(map(int, filter(None, found.groups())), None)
            places.append((line is None, found.start(), path, line))
    where, line = min(places)[2:] if places else (None, None)
    message = f"The check `{check.name}` passes on the base and fails with this change."
    return reason("check-failed", message, path=where, line=line, detail=f"$ {check.command}\n{output}")
