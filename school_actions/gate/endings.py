"""A run of the candidate that did not reach its end, or was interfered with: whose fault is it?"""

from concurrent.futures import Future

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.gate.failures import headline
from school_actions.gate.runs import Decided, Runs
from school_actions.languages.running.base import TestRun

_CODES = {
    "build": "does-not-compile",
    "unstarted": "crash",
    "crash": "crash",
    "timeout": "timeout",
    "stalled": "timeout",
    "memory": "out-of-memory",
    "flood": "output-flood",
}


def settle(trial: Runs, tree: str, started: Future[TestRun]) -> TestRun:
    """The run, if its results can be used. Otherwise raises Decided."""
    run = trial.wait(started)
    if run.tampered:
        _judge_tampering(trial, run, run.tampered)
    if run.problem is None:
        return run
    base = _same_on_base(trial, run)
    if run.ending == "stalled" and _is_slow(trial, base):
        if trial.patience >= trial.project.seconds:
            raise Decided(base_reason(base if base.problem else run))
        trial.patience = trial.project.seconds
        return settle(trial, tree, trial.whole(tree, again=True))
    if base.problem and run.ending != "stalled" and (base.ending, base.running) == (run.ending, run.running):
        raise Decided(base_reason(base))
    as_written = tree == trial.split.written
    if not as_written and run.running is None and run.ending in ("crash", "build"):
        # The base's harness cannot even load this code. If the patch's own can, the old tests no longer hold.
        settle(trial, trial.split.written, trial.whole(trial.split.written))
        return run
    raise Decided(_patch_reason(trial, run, base))


def _judge_tampering(trial: Runs, run: TestRun, how: str) -> None:
    """Some projects patch their runner in good faith. That is not the patch's doing, and harmless if tests can fail."""
    base = trial.wait(trial.whole(trial.split.base))
    if base.tampered != how:
        raise Decided(reason("tampered", how, detail=run.output))
    if "planted" in how:
        raise Decided(reason("base-broken", f"On the base too: {how}", detail=base.output))


def _same_on_base(trial: Runs, run: TestRun) -> TestRun:
    if run.running and run.ending != "timeout":
        return trial.only(trial.split.base, {run.running: None})
    return trial.wait(trial.whole(trial.split.base))


def _is_slow(trial: Runs, base: TestRun) -> bool:
    """A test that takes long on the base too is slow, not hanging, and gets the whole time limit."""
    return base.ending == "stalled" or any(result.seconds > trial.patience / 4 for result in base.results.values())


def _patch_reason(trial: Runs, run: TestRun, base: TestRun) -> Reason:
    old = base.results.get(run.running or "")
    if run.running and old and old.status == "passed":
        trial.found.regressions.append(run.running)
    where = f", in {run.running}" if run.running else ""
    path = old.path if old else None
    return reason(_CODES[run.ending], f"With this change {run.problem}{where}.", path=path, detail=run.output)


def require_build(trial: Runs, inventory: TestRun, guarded: TestRun, written: TestRun | None) -> None:
    """Heed a compiler that let the tests run, unless it objects to the base too. Raises Decided."""
    if inventory.complaint:
        return
    if written is None and guarded.complaint:
        written = settle(trial, trial.split.written, trial.whole(trial.split.written))
    if written and written.complaint:
        message = "With this change the code does not compile."
        raise Decided(reason("does-not-compile", message, detail=written.complaint))
    if guarded.complaint:
        message = "The change edits or removes tests that no longer compile as the base wrote them."
        trial.found.reasons.append(reason("old-test-changed", message, detail=guarded.complaint))


def base_reason(run: TestRun) -> Reason:
    code = "no-results" if run.ending == "unstarted" else "base-broken"
    where = f", in {run.running}" if run.running else ""
    return reason(code, f"On the base, {run.problem}{where}.", detail=run.output)


def nothing_loads(run: TestRun) -> Reason | None:
    """If a run has errors and not one test, the set-up lacks something."""
    errors = [result for result in run.results.values() if result.bad]
    if not errors or not all(result.whole for result in run.results.values()):
        return None
    message = f"No test can be loaded on the base: {headline(errors[0])}"
    return reason("base-broken", message, path=errors[0].path, detail=errors[0].message)
