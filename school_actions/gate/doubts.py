"""Putting a possible witness to the test: repeats, and variants of the candidate on which it must fail or pass."""

from collections import defaultdict
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from school_actions.core.reasons import listing, reason
from school_actions.core.records.gate import Reason
from school_actions.gate.runs import Tests, passed, plan_for
from school_actions.gate.suite import Suite
from school_actions.languages.base import FailToPass, Variant
from school_actions.languages.running.base import TestRun

_SAYS = {
    "witness-flaky": "does not give the same result each time",
    "witness-insensitive": "still passes when the changed code is broken on purpose",
    "witness-vacuous": "still passes when its expected value is wrong",
    "always-equal": "compares with an object that claims to equal anything",
    "test-aware": "passes only while the changed code can see that a test runner is at work",
}


class _Objection(NamedTuple):
    code: str
    output: str = ""


class Doubting:
    """One round of runs on some claims. `in_company` runs each test with the rest of its file."""

    def __init__(self, suite: Suite, claims: list[FailToPass], *, in_company: bool = False) -> None:
        self.suite, self.claims, self.in_company = suite, claims, in_company
        self.tests = {claim.test: claim.after.path for claim in claims}

    def refuted(self) -> dict[str, Reason]:
        """Return why each claim that is no witness is none."""
        suite, split = self.suite, self.suite.split
        variants = suite.language.probes(suite.facts(self.claims))
        started = [self._start_variant(variant, split.overlay(variant.files), self.tests) for variant in variants]
        # A failure to load needs no repeat, and a variant on which all must pass is a repeat of the candidate.
        failing = {claim.test: claim.after.path for claim in self.claims if not claim.before.whole}
        befores = [self._start(split.before, failing, "fail") for _ in range(suite.repeats(self.tests)) if failing]
        repeated = any(variant.must == "pass" and variant.tests is None for variant in variants)
        by_full_run = not (repeated or self.in_company) and suite.ran_apart(self.tests)
        afters = [suite.whole(split.written)] if by_full_run else []
        afters += [self._repeat() for _ in range(suite.repeats_with_change(self.tests) - repeated - by_full_run)]

        objections: dict[str, _Objection] = {}
        for variant, run in zip(variants, started, strict=True):
            found = self._objections_that_stand(variant, suite.wait(run))
            if found and variant.must == "pass" and not afters:
                afters.append(self._repeat())
            objections = found | objections
        flaky, never_passed = self._read_repeats(befores, afters)
        refuted = {}
        if never_passed and not self.in_company:  # they may need the tests that come before them
            again = [claim for claim in self.claims if claim.test in never_passed]
            refuted = Doubting(suite, again, in_company=True).refuted()
            objections = {test: why for test, why in objections.items() if test not in never_passed}
            flaky -= never_passed
        else:
            flaky |= never_passed
        # A test that has passed only under the tracer has not flipped: it fails.
        suite.flaky |= flaky - (never_passed & suite.traced)
        return refuted | self._explain(objections | dict.fromkeys(sorted(flaky), _Objection("witness-flaky")))

    def _start(self, tree: str, tests: Tests, must: str, *, disguise: bool = False) -> Future[TestRun]:
        plan = replace(plan_for(tests), disguise=disguise)
        if self.in_company:
            return self.suite.start(tree, replace(plan, tests=None))
        # A run that must pass is not hurried: a pause of the machine would count against the patch.
        patience = self.suite.patience_after({claim.test: claim.after for claim in self.claims})
        return self.suite.start(tree, plan, patience if must == "fail" else None)

    def _start_variant(self, variant: Variant, tree: str, tests: Tests) -> Future[TestRun]:
        return self._start(tree, _chosen(variant, tests), variant.must, disguise=variant.disguise)

    def _repeat(self) -> Future[TestRun]:
        return self._start(self.suite.split.written, self.tests, "pass")

    def _objections_that_stand(self, variant: Variant, run: TestRun) -> dict[str, _Objection]:
        """Return a variant's objections, less those that its second form clears."""
        found = _objections(variant, run, self.tests)
        unsure = {test: self.tests[test] for test, why in found.items() if why.code == variant.code}
        if not unsure or variant.otherwise is None:
            return found
        second = self.suite.wait(self._start_variant(variant, self.suite.split.overlay(variant.otherwise), unsure))
        cleared = unsure.keys() - _objections(variant, second, unsure)
        return {test: why for test, why in found.items() if test not in cleared}

    def _read_repeats(self, befores: list[Future[TestRun]], afters: list[Future[TestRun]]) -> tuple[set[str], set[str]]:
        """Return the tests that flipped, and those that passed in no repeat of the candidate."""
        flaky, never_passed = set(), set()
        for claim in self.claims:
            passes = [passed(self.suite.wait(run), claim.test) for run in afters]
            if passes and not any(passes):
                never_passed.add(claim.test)
            elif not all(passes):
                flaky.add(claim.test)
            if not claim.before.whole and any(passed(self.suite.wait(run), claim.test) for run in befores):
                flaky.add(claim.test)
        return flaky, never_passed

    def _explain(self, objections: dict[str, _Objection]) -> dict[str, Reason]:
        results = {claim.test: claim.after for claim in self.claims}
        by_code = defaultdict(list)
        for test, objection in objections.items():
            by_code[objection.code].append(test)
        explained: dict[str, Reason] = {}
        for code, tests in by_code.items():
            first, message = results[tests[0]], f"{listing(tests)} is no proof: it {_SAYS[code]}."
            why = reason(code, message, path=first.path, line=first.line, detail=objections[tests[0]].output)
            explained |= dict.fromkeys(tests, why)
        return explained


def _chosen(variant: Variant, tests: Tests) -> Tests:
    return tests if variant.tests is None else {test: tests[test] for test in variant.tests if test in tests}


def _objections(variant: Variant, run: TestRun, tests: Tests) -> dict[str, _Objection]:
    """Return an objection to each test that did not do as the variant demands."""
    found = {}
    for test in _chosen(variant, tests):
        if passed(run, test) != (variant.must == "pass"):
            said = run.results[test].message if test in run.results else run.output
            codes = (code for text, code in variant.codes_by_message.items() if text in said)
            found[test] = _Objection(next(codes, variant.code), said)
    return found
