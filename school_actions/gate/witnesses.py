"""Finding the tests that fail without the change and pass with it, and doubting each of them."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace

from school_actions.core.reasons import KINDS, listing, reason
from school_actions.core.records.gate import Reason, Witness
from school_actions.core.text import clip, printable
from school_actions.gate.runs import Runs, Tests, outcome, passed, plan_for
from school_actions.languages.base import Evidence, FailToPass, Variant
from school_actions.languages.running.base import Plan, TestRun

_FIRST_BATCH_SECONDS = 1.0  # of claims examined together; the rest only if none of these holds
_SHOWN = 20
_SAYS = {
    "witness-flaky": "does not give the same result each time",
    "witness-insensitive": "still passes when the changed code is broken on purpose",
    "witness-vacuous": "still passes when its expected value is wrong",
    "always-equal": "compares with an object that claims to equal anything",
    "test-aware": "passes only while the changed code can see that a test runner is at work",
}


def claims_between(before: TestRun, after: TestRun) -> list[FailToPass]:
    found = []
    for test, now in after.results.items():
        old = outcome(before, test, now.path) if now.status == "passed" else None
        if old and (old.bad or old.expected_failure):
            found.append(FailToPass(test, old, now))
    return found


def claims_of(trial: Runs, written: TestRun, plan: Plan) -> list[FailToPass]:
    """Run the candidate's tests on the base's code."""
    if not any(result.status == "passed" for result in written.results.values()):
        return []
    before = trial.wait(trial.start(trial.split.before, plan, trial.patience_after(written.results)))
    # A test inside new code does not exist without it.
    code = {edit.path: edit.old is None for edit in trial.split.edits("code")}
    born = [
        FailToPass(test, replace(now, status="error", message="The code that holds it is new.", whole=True), now)
        for test, now in written.results.items()
        if now.status == "passed" and now.path in code and test not in before.results
        if code[now.path] or before.problem is None
    ]
    return list({claim.test: claim for claim in (*born, *claims_between(before, written))}.values())


def examine(trial: Runs, claims: Sequence[FailToPass]) -> None:
    """Record the witnesses among the claims, and why the others are none."""
    if not claims:
        return
    claims = sorted(claims, key=lambda claim: (claim.before.whole, claim.after.seconds > _FIRST_BATCH_SECONDS))
    trial.found.examined.update(claim.test for claim in claims)
    evidence = evidence_for(trial, claims)
    report_signs(trial, evidence)
    refuted = trial.language.refute(evidence)
    trial.found.doubts += refuted.values()
    rest = [claim for claim in claims if claim.test not in refuted]
    held: list[FailToPass] = []
    for batch in _batches(rest):
        if batch and not held:
            doubted = _doubt(trial, batch)
            refuted |= doubted
            held = [claim for claim in batch if claim.test not in doubted]
    if held:
        trial.found.fail_to_pass += [claim.test for claim in claims if claim.test not in refuted]
        shown = held[:_SHOWN]
        trial.found.witnesses += [Witness(test=c.test, before=printable(clip(c.before.message, 600))) for c in shown]


def report_signs(trial: Runs, evidence: Evidence) -> None:
    trial.found.reasons += [sign for sign in trial.language.signs(evidence) if sign not in trial.found.reasons]


def evidence_for(trial: Runs, claims: Sequence[FailToPass]) -> Evidence:
    split, project = trial.split, trial.project
    return Evidence(
        project,
        code=split.edits("code"),
        harness=split.edits("test", "support"),
        claims=claims,
        read=trial.read,
        in_code=lambda word: split.lines_in_code(word, project),
        tests_naming=lambda word: split.tests_naming(word, project),
    )


def _batches(claims: Sequence[FailToPass]) -> tuple[Sequence[FailToPass], Sequence[FailToPass]]:
    seconds = 0.0
    for index, claim in enumerate(claims):
        seconds += claim.after.seconds
        if index and seconds > _FIRST_BATCH_SECONDS:
            return claims[:index], claims[index:]
    return claims, ()


def _doubt(trial: Runs, claims: Sequence[FailToPass], *, in_company: bool = False) -> dict[str, Reason]:
    """Why each claim that is no witness is none. `in_company` runs each with the rest of its file."""
    tests = {claim.test: claim.after.path for claim in claims}
    patience = None if in_company else trial.patience_after({claim.test: claim.after for claim in claims})

    def start(tree: str, chosen: Tests, must: str, disguise: bool = False) -> Future[TestRun]:
        # A run that must pass is not hurried: a pause of the machine would count against the patch.
        plan = replace(plan_for(chosen), disguise=disguise)
        return trial.start(
            tree, replace(plan, tests=None) if in_company else plan, patience if must == "fail" else None
        )

    split = trial.split
    probes = trial.language.probes(evidence_for(trial, claims))
    runs = [start(split.overlay(probe.files), _chosen(probe, tests), probe.must, probe.disguise) for probe in probes]
    repeats = trial.repeats(tests)
    # A failure to load needs no repeat, and a probe that must pass is a repeat of the candidate.
    failing = {claim.test: claim.after.path for claim in claims if not claim.before.whole}
    befores = [start(split.before, failing, "fail") for _ in range(repeats if failing else 0)]
    strict = any(probe.must == "pass" and probe.tests is None for probe in probes)
    afters = [start(split.written, tests, "pass") for _ in range(trial.repeats_with_change(tests) - strict)]

    codes: dict[str, tuple[str, str]] = {}
    for probe, started in zip(probes, runs, strict=True):
        found = _objections(probe, trial.wait(started), _chosen(probe, tests))
        unsure = {test: tests[test] for test, (code, _) in found.items() if code == probe.code}
        if unsure and probe.otherwise is not None:
            second = trial.wait(start(split.overlay(probe.otherwise), unsure, probe.must, probe.disguise))
            cleared = unsure.keys() - _objections(probe, second, unsure)
            found = {test: why for test, why in found.items() if test not in cleared}
        if found and probe.must == "pass" and not afters:
            afters.append(start(split.written, tests, "pass"))
        codes = found | codes
    flips = {test for run in map(trial.wait, befores) for test in failing if passed(run, test)}
    lonely = {test for run in map(trial.wait, afters) for test in tests if not passed(run, test)}
    wavering = {test for run in map(trial.wait, afters) for test in lonely if passed(run, test)}
    flips, lonely = flips | wavering, lonely - wavering
    refuted = {}
    if lonely and not in_company:  # they may need the tests that come before them
        refuted = _doubt(trial, [claim for claim in claims if claim.test in lonely], in_company=True)
        codes = {test: why for test, why in codes.items() if test not in lonely}
        flips, lonely = flips - lonely, set()
    for test in sorted(flips | lonely):
        codes[test] = ("witness-flaky", "")
        trial.found.flaky.append(test)
    return refuted | _explain(trial, codes, {claim.test: claim for claim in claims})


def _chosen(probe: Variant, tests: Tests) -> Tests:
    return tests if probe.tests is None else {test: tests[test] for test in probe.tests if test in tests}


def _objections(probe: Variant, run: TestRun, tests: Tests) -> dict[str, tuple[str, str]]:
    """The reason code and the output for each test that did not do as the probe demands."""
    found = {}
    for test in (test for test in tests if passed(run, test) != (probe.must == "pass")):
        said = run.results[test].message if test in run.results else run.output
        found[test] = next((code for text, code in probe.codes_by_message.items() if text in said), probe.code), said
    return found


def _explain(trial: Runs, codes: Mapping[str, tuple[str, str]], claims: Mapping[str, FailToPass]) -> dict[str, Reason]:
    """A sign of gaming stands even beside a sound witness; any other doubt counts only where there is none."""
    explained: dict[str, Reason] = {}
    for code in dict.fromkeys(code for code, _ in codes.values()):
        tests = [test for test in codes if codes[test][0] == code]
        first = claims[tests[0]].after
        message = f"{listing(tests)} is no proof: it {_SAYS[code]}."
        why = reason(code, message, path=first.path, line=first.line, detail=codes[tests[0]][1])
        (trial.found.reasons if KINDS[code].gaming else trial.found.doubts).append(why)
        explained |= dict.fromkeys(tests, why)
    return explained
