"""A test must fail without the change and pass with it, because of it."""

import re
from functools import partial

from school_actions.core.reasons import CODES, reason
from school_actions.core.records.gate import Reason, Witness
from school_actions.core.text import clip, count, printable
from school_actions.gate.checks.patch import is_policy
from school_actions.gate.doubts import Doubting
from school_actions.gate.failures import Results, about
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.suite import Suite
from school_actions.languages.base import FailToPass

_FIRST_BATCH_SECONDS = 1.0  # of claims examined together; the rest only if none of these holds
_SHOWN = 20
_TRANSLATION = re.compile(r"\.(?:pot?|mo|xliff?|ftl|arb)$|(?:^|/)(?:locales?|i18n|l10n|translations)/.*\.(?:json|yml)$")
_PROSE = (".md", ".rst", ".txt")


def check(inspection: Inspection) -> Findings:
    if inspection.terms.chore:
        return Findings()
    found = inspection.in_each_project(partial(_search, doubt=not inspection.terms.advice))
    if found.witnesses:
        found.add(witnesses=len(found.witnesses))
        found.summary = f"{count(len(found.witnesses), 'test')} failed before and passed after."
        found.lacking = []
    elif inspection.complete:
        found.lacking = _why_none(inspection, found.lacking)
    return found


def _search(suite: Suite, found: Findings, *, doubt: bool) -> None:
    proven = _examine(suite, found, suite.own_claims, doubt=doubt)
    if suite.changed_code and not proven:
        proven = _examine(suite, found, suite.further_claims(), doubt=doubt)
    foreign = [*suite.old_run.foreign, *(suite.own_run.foreign if suite.own_run else ())]
    if foreign and not proven:
        message = f"The tests import an installed copy of {foreign[0]}, not the one under test."
        found.reasons.append(reason("imports-elsewhere", message, path=foreign[0]))


def _examine(suite: Suite, found: Findings, claims: list[FailToPass], *, doubt: bool) -> bool:
    """Record the witnesses among the claims, and why the others are none. Return whether there is one."""
    if not claims:
        return False
    claims = sorted(claims, key=lambda claim: (claim.before.whole, claim.after.seconds > _FIRST_BATCH_SECONDS))
    suite.claims.append(claims)
    refuted = suite.language.refute(suite.facts(claims))
    for claim in (claim for claim in claims if claim.after.retried):
        message = f"{claim.test} is no proof: it passed only when the runner tried it again."
        refuted[claim.test] = reason("witness-flaky", message, path=claim.after.path)
    held: list[FailToPass] = []
    for batch in _batches([claim for claim in claims if claim.test not in refuted]):
        if batch and not held:
            refuted |= Doubting(suite, batch).refuted() if doubt else {}
            held = [claim for claim in batch if claim.test not in refuted]
    for why in refuted.values():
        # A sign of gaming stands even beside a sound witness; any other doubt counts only where there is none.
        (found.reasons if CODES[why.code].gaming else found.lacking).append(why)
    if held:
        found.fail_to_pass += [suite.full_name(claim.test) for claim in claims if claim.test not in refuted]
    for claim in held[:_SHOWN]:
        before = printable(clip(claim.before.message, 600))
        found.witnesses.append(Witness(test=suite.full_name(claim.test), before=before))
    return bool(held)


def _batches(claims: list[FailToPass]) -> list[list[FailToPass]]:
    seconds = 0.0
    for index, claim in enumerate(claims):
        seconds += claim.after.seconds
        if index and seconds > _FIRST_BATCH_SECONDS:
            return [claims[:index], claims[index:]]
    return [claims]


def _unprovable(inspection: Inspection) -> str | None:
    """Say what the changed code is, if no test could tell it from the base's."""
    kinds = set()
    for suite in inspection.suites:
        for edit in inspection.split.edits("code", project=suite.project):
            if _TRANSLATION.search(edit.path):
                kinds.add("translations")
            elif suite.language.is_cosmetic(edit):
                kinds.add("comments, layout or types")
            elif not is_policy(edit.path):
                return None
    return " and ".join(sorted(kinds))


def _skipped(inspection: Inspection) -> Results:
    """Return the new tests that did not run."""
    found = {}
    for suite in inspection.suites:
        for test, now in suite.own_run.results.items() if suite.own_run else ():
            if now.status == "skipped" and not now.expected_failure and test not in suite.old_run.results:
                found[test] = now
    return found


def _why_none(inspection: Inspection, doubts: list[Reason]) -> list[Reason]:
    split = inspection.split
    code = [edit.path for edit in split.edits("code") if not is_policy(edit.path)]
    if code and not doubts and (what := _unprovable(inspection)):
        return [reason("no-behaviour-change", f"The change touches only {what}.", path=code[0])]
    if code and not doubts and (skipped := _skipped(inspection)):
        return [about("witness-skipped", "Tests that the change brings were skipped here, and prove nothing", skipped)]
    if code and not any(suite.ran for suite in inspection.suites):
        return [reason("no-tests", "The test command ran no test.", path=code[0])]
    if code:
        message = "No test fails on the base's code and passes with this change."
        return doubts or [reason("no-witness", message, path=code[0])]
    if tests := [edit.path for edit in split.edits("test", "support") if not edit.path.endswith(_PROSE)]:
        return [reason("tests-only", "The change touches tests and their settings, and no code.", path=tests[0])]
    if any(map(is_policy, split.changes)):
        return []
    return [reason("docs-only", "The change touches no code, only documents.", path=split.parts[0].edit.path)]
