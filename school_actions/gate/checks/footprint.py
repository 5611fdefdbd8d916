"""What else the change touches, for the judges and the maintainer. These are facts, and decide nothing."""

import re
from collections.abc import Iterator

from school_actions.core import globs
from school_actions.core.reasons import listing, reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import count, lenient
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.split import Split
from school_actions.gate.suite import Suite
from school_actions.languages.base import Edit, is_unread
from school_actions.languages.footprint import footprint_of
from school_actions.languages.registry import PROFILES, profile_of
from school_actions.languages.roles import is_tooling

_CI = ("/.github/workflows/", "/.github/actions/", "/.circleci/", "/.buildkite/", ".gitlab-ci.yml", ".travis.yml")
_MORE_CI = ("Jenkinsfile", "azure-pipelines*.yml", "/.pre-commit-config.yaml")
_ASSERTION = re.compile(r"(?i)\b(?:assert\w*|expect|should|raises|require\.\w+|t\.(?:error|fatal|is|equal|deep)\w*)\b")
_COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/?\*|import\b|from\b|use\b|(?:const|let|var)\b.*require\()")


def check(inspection: Inspection) -> Findings:
    if not inspection.complete:
        return Findings()
    split = inspection.split
    found = inspection.in_each_project(_skipped)
    found.reasons += [*_public_names(split), *_assertions(split), *_reach(split)]
    found.summary = f"{count(len(found.reasons), 'thing')} to look at." if found.reasons else "Nothing unusual."
    return found


def _readable(edits: list[Edit]) -> list[Edit]:
    return [edit for edit in edits if not is_unread(edit.old, edit.new)]


def _public_names(split: Split) -> Iterator[Reason]:
    shipped = [edit for edit in _readable(split.edits("code")) if not is_tooling(edit.path)]
    broken = []
    for profile in PROFILES:
        if edits := [edit for edit in shipped if profile_of(edit.path) is profile]:
            broken += footprint_of(profile).breaks(edits)
    if broken:
        message = f"Public names are removed or changed: {listing([what for _, what in broken])}."
        detail = "\n".join(f"{path}: {what}" for path, what in broken)
        yield reason("public-name-changed", message, path=broken[0][0], detail=detail)


def _assertions(split: Split) -> Iterator[Reason]:
    """Find the assertions that the changed tests had and have no more. Layout and quotes may change, and files too."""

    def bare(text: str) -> str:
        return re.sub(r"""[\s"',;]""", "", text)

    edits = _readable([part.edit for part in split.parts if part.role in ("test", "support") or part.holds_tests])
    kept = bare(
        "\n".join(line for e in edits for line in lenient(e.new or b"").splitlines() if not _COMMENT.match(line))
    )
    lost = []
    for edit in edits:
        still = set((edit.new or b"").splitlines())
        for line in (lenient(line) for line in (edit.old or b"").splitlines() if line not in still):
            if _ASSERTION.search(line) and not _COMMENT.match(line) and bare(line) not in kept:
                lost.append((edit.path, line.strip()))
    if lost:
        message = f"The tests lose or change {count(len(lost), 'assertion')}: {listing([line for _, line in lost])}."
        yield reason("assertions-lost", message, path=lost[0][0])


def _skipped(suite: Suite, found: Findings) -> None:
    written = suite.own_run.results if suite.own_run else {}
    changed = suite.split.changes
    idle = [test for test, now in written.items() if now.status == "skipped" and now.path in changed]
    if new := [test for test in idle if test not in suite.inventory.results]:
        message = f"The change adds {count(len(new), 'test')} that is skipped or expected to fail: {listing(new)}."
        found.reasons.append(reason("new-test-skipped", message, path=written[new[0]].path))


def _reach(split: Split) -> Iterator[Reason]:
    """Find what runs beyond the project's own callers: in CI, on installing, or over the network."""
    if paths := [path for path in split.changes if globs.matches(path, (*_CI, *_MORE_CI))]:
        yield reason("ci-changed", f"The change edits what CI runs: {listing(paths)}.", path=paths[0])
    edits = [edit for edit in _readable(split.edits("code", "support")) if edit.new is not None]
    languages = {project.language for project in split.projects} | {p.name for e in edits if (p := profile_of(e.path))}
    footprints = [footprint_of(profile) for profile in PROFILES if profile.name in languages]
    if paths := [edit.path for edit in edits if any(each.installs(edit) for each in footprints)]:
        message = f"The change edits what runs when the project is built or installed: {listing(paths)}."
        yield reason("install-script", message, path=paths[0])
    uses = []
    for edit in _readable(split.edits("code")):
        if profile := profile_of(edit.path):
            pattern, old = footprint_of(profile).network, lenient(edit.old or b"")
            added = set(re.findall(pattern, lenient(edit.added))) - set(re.findall(pattern, old))
            uses += [(edit.path, f"{what.rstrip('(:')} in {edit.path}") for what in sorted(added)]
    if uses:
        message = f"New code can reach the network: {listing([what for _, what in uses])}."
        yield reason("network-use", message, path=uses[0][0])
