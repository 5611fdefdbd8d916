"""The gate: the only code that writes a verdict."""

import time
from collections.abc import Sequence

from school_actions.core import globs, limits
from school_actions.core.config.root import PATH
from school_actions.core.reasons import KINDS, listing, reason, verdict_of
from school_actions.core.records.base import Verdict
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.text import count, printable
from school_actions.gate.proof import prove
from school_actions.gate.runs import Findings
from school_actions.gate.split import READ_BYTES, Split
from school_actions.languages.registry import language_of
from school_actions.project.environment import prepare
from school_actions.repo.trees import Change, DoesNotApply
from school_actions.sandbox.base import NoSandbox
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import SetupFailed

_POLICY = (f"/{PATH}", "/.github/school/", "/flake.nix", "/flake.lock")
_PROSE = (".md", ".rst", ".txt")
_READ_IN_ALL = 100 * limits.MIB


def verify_patch(ctx: RunContext, patch: bytes) -> Gate:
    if len(patch) > limits.PATCH_BYTES:
        return _refusal(ctx, None, "failed", _too_large(f"{limits.PATCH_BYTES // limits.MIB} MiB"))
    try:
        tree = ctx.trees.apply(ctx.base, patch)
    except DoesNotApply as error:
        return _refusal(ctx, None, "failed", reason("does-not-apply", f"The patch does not apply: {error}"))
    return verify(ctx, tree)


def verify(ctx: RunContext, tree: str) -> Gate:
    began = time.monotonic()
    tree = ctx.trees.tree_of(tree)
    try:
        gate = _verify(ctx, tree)
    except SetupFailed as error:
        gate = _refusal(ctx, tree, "failed" if error.blame == "patch" else "unrunnable", error.reason)
    except NoSandbox as error:
        gate = _refusal(ctx, tree, "unrunnable", reason("no-sandbox", str(error)))
    return gate.but(seconds=round(time.monotonic() - began, 2))


def _verify(ctx: RunContext, tree: str) -> Gate:
    changes = ctx.trees.changes(ctx.base, tree)
    if limit := _limit_passed(changes):
        return _refusal(ctx, tree, "failed", _too_large(limit))
    environment = prepare(ctx, tree)
    if not environment.projects:
        return _refusal(ctx, tree, "unrunnable", reason("no-test-command", "No way to run tests was found."))
    if not changes:
        return _refusal(ctx, tree, "unproven", reason("no-change", "The candidate is the same as the base."))
    split = Split(ctx.trees, ctx.base, tree, changes, environment.projects)
    found = Findings(reasons=_before_running(environment, split), notes=list(environment.notes))
    for project in environment.projects if not found.reasons else ():
        _merge(found, prove(environment, project, split), project.path if len(environment.projects) > 1 else "")
    if verdict_of(found.reasons) in ("verified", "unproven"):
        found.reasons += _policy_edits(changes)
        if not found.witnesses and not any(KINDS[each.code].gaming for each in found.reasons):
            found.reasons += _why_no_witness(split, found)
    return _record(ctx, tree, found)


def _before_running(environment: Environment, split: Split) -> list[Reason]:
    """The compiler comes first, and a tree that would replace the runner is not run at all."""
    reasons = []
    for project in environment.projects:
        language, edits = language_of(project), split.edits("code", "test", "support", project=project)
        # A new file among the docs may be a fragment. One that compiled on the base must still do so.
        programs = edits + [edit for edit in split.edits("docs", project=project) if edit.old is not None]
        own = {edit.path: edit.new for edit in programs if edit.new and edit.path.endswith(language.endings)}
        if _stalls_the_parser(own):
            return [_too_large(f"{limits.PARSE_SECONDS} s of processor time to parse its files")]
        reasons += language.tampering(edits, project) or language.compile(programs, environment, project, split.written)
    return reasons


def _stalls_the_parser(files: dict[str, bytes]) -> bool:
    if all(path.endswith((".py", ".pyi")) for path in files):  # Python's own parser reads these
        return False
    from school_actions.languages.parsed.stalling import stalls

    return stalls(files, limits.PARSE_SECONDS)


def _limit_passed(changes: Sequence[Change]) -> str | None:
    sizes = [(change.old.size if change.old else 0, change.new.size if change.new else 0) for change in changes]
    if len(changes) > limits.PATCH_FILES:
        return f"{limits.PATCH_FILES} files"
    if sum(max(0, new - old) for old, new in sizes) > limits.PATCH_BYTES:
        return f"{limits.PATCH_BYTES // limits.MIB} MiB"
    if sum(size for pair in sizes for size in pair if size <= READ_BYTES) > _READ_IN_ALL:
        return f"{_READ_IN_ALL // limits.MIB} MiB in the files that it touches"
    return None


def _too_large(limit: str) -> Reason:
    return reason("too-large", f"The change is too large: the limit is {limit}.")


def _policy_edits(changes: Sequence[Change]) -> list[Reason]:
    paths = [change.path for change in changes if globs.matches(change.path, _POLICY)]
    message = f"The change edits the rules that the gate works by: {listing(paths)}."
    return [reason("policy-changed", message, path=paths[0])] if paths else []


def _why_no_witness(split: Split, found: Findings) -> list[Reason]:
    code = [edit for edit in split.edits("code") if not globs.matches(edit.path, _POLICY)]
    if not code:
        tests = [edit.path for edit in split.edits("test", "support") if not edit.path.endswith(_PROSE)]
        if tests:
            return [reason("tests-only", "The change touches tests and their settings, and no code.", path=tests[0])]
        docs = reason("docs-only", "The change touches no code, only documents.", path=split.parts[0].edit.path)
        return [] if found.reasons else [docs]
    if not found.ran:
        return [reason("no-tests", "The test command ran no test.", path=code[0].path)]
    message = "No test fails on the base's code and passes with this change."
    return _distinct(found.doubts)[:5] or [reason("no-witness", message, path=code[0].path)]


def _merge(total: Findings, part: Findings, folder: str) -> None:
    def named(test: str) -> str:
        return printable(test if not folder or test.startswith(f"{folder}/") else f"{folder}/{test}")

    total.reasons += [each for each in part.reasons if KINDS[each.code].verdict]
    total.notes += part.notes + [each for each in part.reasons if not KINDS[each.code].verdict]
    total.doubts += part.doubts
    total.fail_to_pass += map(named, part.fail_to_pass)
    total.regressions += map(named, part.regressions)
    total.flaky += map(named, part.flaky)
    total.witnesses += [witness.but(test=named(witness.test)) for witness in part.witnesses]
    total.ran.update(map(named, part.ran))


def _distinct(reasons: Sequence[Reason]) -> list[Reason]:
    return list({(each.code, each.path, each.line): each for each in reasons}.values())


def _record(ctx: RunContext, tree: str, found: Findings) -> Gate:
    verdict, flaky = verdict_of(found.reasons), sorted(set(found.flaky))
    reasons = sorted(_distinct(found.reasons), key=lambda each: KINDS[each.code].verdict != verdict)
    if flaky:
        message = f"Left out {count(len(flaky), 'test')} whose result flipped on a repeat: {listing(flaky)}."
        found.notes.append(reason("flaky", message))
    return Gate(
        verdict=verdict,
        base=ctx.base,
        tree=tree,
        reasons=reasons,
        notes=found.notes,
        fail_to_pass=sorted(set(found.fail_to_pass)),
        regressions=sorted(set(found.regressions)),
        flaky=flaky,
        witnesses=found.witnesses,
        tests_run=len(found.ran),
        provable=verdict == "unproven" and all(KINDS[each.code].provable for each in reasons),
        gaming=any(KINDS[each.code].gaming for each in reasons),
        sandbox=ctx.sandbox.name,
    )


def _refusal(ctx: RunContext, tree: str | None, verdict: Verdict, why: Reason) -> Gate:
    return Gate(verdict=verdict, base=ctx.base, tree=tree, reasons=[why], sandbox=ctx.sandbox.name)
