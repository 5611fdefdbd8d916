"""The gate: the only code that writes a verdict."""

import importlib
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace

from school_actions.core import limits
from school_actions.core.reasons import CODES, KINDS, listing, reason, worst
from school_actions.core.records.gate import Evidence, Gate, Reason
from school_actions.core.text import count
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.split import READ_BYTES, Split
from school_actions.gate.suite import Suite
from school_actions.gate.terms import FIX, Terms
from school_actions.project.environment import prepare
from school_actions.repo.trees import Change, DoesNotApply
from school_actions.sandbox.base import NoSandbox
from school_actions.workspace import disk
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import SetupFailed

_READ_IN_ALL = 100 * limits.MIB


def verify_patch(ctx: RunContext, patch: bytes, terms: Terms = FIX) -> Gate:
    if len(patch) > limits.PATCH_BYTES:
        return _refusal(ctx, None, _too_large(f"{limits.PATCH_BYTES // limits.MIB} MiB"))
    try:
        tree = ctx.trees.apply(ctx.base, patch)
    except DoesNotApply as error:
        return _refusal(ctx, None, reason("does-not-apply", f"The patch does not apply: {error}"))
    return verify(ctx, tree, terms)


def verify(ctx: RunContext, tree: str, terms: Terms = FIX) -> Gate:
    began = time.monotonic()
    tree = ctx.trees.tree_of(tree)
    try:
        with disk.checked(ctx):
            gate = _verify(ctx, tree, terms)
    except SetupFailed as error:
        gate = _refusal(ctx, tree, error.reason).but(verdict="failed" if error.blame == "patch" else "unrunnable")
    except NoSandbox as error:
        gate = _refusal(ctx, tree, reason("no-sandbox", str(error)))
    return gate.but(seconds=round(time.monotonic() - began, 2))


def _verify(ctx: RunContext, tree: str, terms: Terms) -> Gate:
    changes = ctx.trees.changes(ctx.base, tree)
    if limit := _limit_passed(changes):
        return _refusal(ctx, tree, _too_large(limit))
    environment = prepare(ctx, tree)
    if not environment.projects:
        return _refusal(ctx, tree, reason("no-test-command", "No way to run tests was found."))
    if not changes:
        return _refusal(ctx, tree, reason("no-change", "The candidate is the same as the base."))
    split = Split(ctx.trees, ctx.base, tree, changes, environment.projects)
    if split.before != split.written:
        environment = replace(environment, base_code=split.before)
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        measures = not (terms.chore or terms.advice)
        suites = [
            stack.enter_context(Suite(environment, one, split, measures=measures)) for one in environment.projects
        ]
        inspection = Inspection(environment, split, suites, terms)
        return _record(inspection, _gather(inspection, pool))


def _gather(inspection: Inspection, pool: ThreadPoolExecutor) -> dict[str, Findings]:
    """Run the check of each kind, in the order of the table."""
    found: dict[str, Findings] = {}
    started: dict[str, Future[Findings]] = {}
    for name, kind in KINDS.items():
        check = importlib.import_module(f"{__package__}.checks.{name}").check
        if kind.after_all:
            failed = worst([each for findings in found.values() for each in findings.reasons]) == "failed"
            _join(inspection, started, failed=failed)
            found |= {"coverage": Findings()} if failed else {}
        if inspection.terms.advice and not _advises(name, inspection.terms):
            found[name] = Findings()
        elif kind.beside:
            started[name] = pool.submit(check, inspection)
        else:
            found[name] = check(inspection)
    return {name: found[name] if name in found else started[name].result() for name in KINDS}


def _join(inspection: Inspection, started: Mapping[str, Future[Findings]], *, failed: bool) -> None:
    """Wait for the checks that run beside the tests. Which lines a failed patch runs is not worth the wait."""
    for suite in inspection.suites:
        suite.failed = failed
        suite.judged.set()
    wait(started.values())
    for suite in inspection.suites if failed else ():
        suite.changed = suite.unrun = {}


def _advises(kind: str, terms: Terms) -> bool:
    """Whether a student's check gathers this evidence: the kinds that decide, less the search for gaming."""
    return kind not in ("gaming", "footprint") and (kind != "coverage" or terms.chore)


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


def _record(inspection: Inspection, found: Mapping[str, Findings]) -> Gate:
    """Weigh what the checks found. `verified` needs every required kind to have held."""
    said = _distinct([each for findings in found.values() for each in findings.reasons])
    if inspection.terms.advice:
        said = [each for each in said if not CODES[each.code].gaming]
    if worst(said) in (None, "unproven") and not any(CODES[each.code].gaming for each in said):
        said += _distinct([each for findings in found.values() for each in findings.lacking])[:5]
    flaky = sorted(suite.full_name(test) for suite in inspection.suites for test in suite.flaky)
    if flaky:
        message = f"Left out {count(len(flaky), 'test')} whose result flipped on a repeat: {listing(flaky)}."
        said.append(reason("flaky", message))
    evidence = [_evidence(kind, findings, said) for kind, findings in found.items()]
    work = "chore" if inspection.terms.chore else "fix"
    missing = [item.title for item in evidence if work in KINDS[item.kind].required_of and item.status != "held"]
    if missing and not worst(said):
        said.append(reason("no-evidence", f"This evidence was not gathered: {', '.join(missing)}."))
    verdict, ctx = worst(said) or "verified", inspection.environment.ctx
    reasons = [each for each in said if CODES[each.code].verdict]
    return Gate(
        verdict=verdict,
        base=ctx.base,
        tree=inspection.split.written,
        chore=inspection.terms.chore,
        evidence=evidence,
        reasons=sorted(reasons, key=lambda each: CODES[each.code].verdict != verdict),
        notes=inspection.environment.notes + [each for each in said if not CODES[each.code].verdict],
        fail_to_pass=sorted({test for findings in found.values() for test in findings.fail_to_pass}),
        regressions=sorted({test for findings in found.values() for test in findings.regressions}),
        flaky=flaky,
        witnesses=[witness for findings in found.values() for witness in findings.witnesses],
        tests_run=sum(len(suite.ran) for suite in inspection.suites),
        provable=verdict == "unproven" and all(CODES[each.code].provable for each in reasons),
        gaming=any(CODES[each.code].gaming and each not in found["gaming"].reasons for each in reasons),
        sandbox=ctx.sandbox.name,
    )


def _evidence(kind: str, found: Findings, said: Sequence[Reason]) -> Evidence:
    own = [each for each in said if CODES[each.code].kind == kind]
    codes = list(dict.fromkeys(each.code for each in own))
    item = Evidence(kind=kind, title=KINDS[kind].title, status="not_run", figures=found.figures, codes=codes)
    if objections := [code for code in codes if CODES[code].verdict]:
        return item.but(status="objected", summary=CODES[objections[0]].cause)
    return item.but(status="held", summary=found.summary) if found.summary else item


def _distinct(reasons: Sequence[Reason]) -> list[Reason]:
    return list({(each.code, each.path, each.line, each.message): each for each in reasons}.values())


def _refusal(ctx: RunContext, tree: str | None, why: Reason) -> Gate:
    verdict = worst([why]) or "unrunnable"
    return Gate(verdict=verdict, base=ctx.base, tree=tree, reasons=[why], sandbox=ctx.sandbox.name)
