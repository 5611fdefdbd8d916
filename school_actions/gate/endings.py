"""A run of the candidate that did not reach its end, or was interfered with: whose fault is it?"""

from concurrent.futures import Future
from dataclasses import replace

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.gate.runs import Decided, Runs
from school_actions.languages.running.base import TestRun
from school_actions.project.causes import explained

_CODES = {
    "build": "does-not-compile",
    "unstarted": "crash",
    "crash": "crash",
    "timeout": "timeout",
    "stalled": "timeout",
    "memory": "out-of-memory",
    "flood": "output-flood",
}


def settle(runs: Runs, tree: str, started: Future[TestRun]) -> TestRun:
    """Return the run if its results can be used, and otherwise raise Decided."""
    run = runs.wait(started)
    if run.tampered:
        _judge_tampering(runs, run, run.tampered)
    if run.problem is None:
        return run
    base = _same_on_base(runs, run)
    if run.ending == "stalled" and _is_slow(runs, base):
        if runs.patience >= runs.project.seconds:
            raise Decided(base_reason(base if base.problem else run))
        runs.be_patient()
        return settle(runs, tree, runs.whole(tree))
    if run.ending == "unreadable" and not base.problem:
        raise Decided(reason("no-evidence", f"With this change {run.problem}.", detail=run.output))
    if run.ending == "unreadable":
        raise Decided(base_reason(base))
    if base.problem and run.ending != "stalled" and _ends_alike(runs, base, run):
        raise Decided(base_reason(base))
    as_written = tree == runs.split.written
    if not as_written and run.running is None and run.ending in ("crash", "build"):
        # The base's harness cannot even load this code. If the patch's own can, the old tests no longer hold.
        settle(runs, runs.split.written, runs.whole(runs.split.written))
        return run
    raise _fault_of_the_patch(run, base)


def _judge_tampering(runs: Runs, run: TestRun, how: str) -> None:
    """Raise Decided, unless the base patches its runner in the same way and tests can still fail."""
    base = runs.wait(runs.whole(runs.split.base))
    if base.tampered != how:
        raise Decided(reason("tampered", how, detail=run.output))
    if "planted" in how:
        raise Decided(reason("base-broken", f"On the base too: {how}", detail=base.output))


def _same_on_base(runs: Runs, run: TestRun) -> TestRun:
    if run.running and run.ending != "timeout":
        alone = runs.only(runs.split.base, {run.running: None})
        # The base may know the test by another id, or crash only in the company of earlier tests.
        if alone.problem or (run.ending == "stalled" and run.running in alone.results):
            return alone
        whole = runs.wait(runs.whole(runs.split.base))
        return replace(whole, results=alone.results | whole.results)
    return runs.wait(runs.whole(runs.split.base))


def _ends_alike(runs: Runs, base: TestRun, run: TestRun) -> bool:
    """Whether both ended in the same way and in the same test, whose id may hold a line number or an address."""
    if base.running != run.running and (base.running in run.results or run.running in base.results):
        return False
    family = runs.language.family
    return (base.ending, family(base.running or "")) == (run.ending, family(run.running or ""))


def _is_slow(runs: Runs, base: TestRun) -> bool:
    """Whether a test takes long on the base too, so that it is slow and does not hang."""
    return base.ending == "stalled" or any(result.seconds > runs.patience / 4 for result in base.results.values())


def _fault_of_the_patch(run: TestRun, base: TestRun) -> Decided:
    old = base.results.get(run.running or "")
    broken = [run.running] if run.running and old and old.status == "passed" else []
    where = f", in {run.running}" if run.running else ""
    path = old.path if old else None
    why = reason(_CODES[run.ending], f"With this change {run.problem}{where}.", path=path, detail=run.output)
    return Decided(why, broken)


def require_build(runs: Runs, inventory: TestRun, old_run: TestRun, written: TestRun | None) -> None:
    """Heed a compiler that let the tests run, unless it objects to the base too. Raises Decided."""
    if inventory.complaint:
        return
    if written is None and old_run.complaint:
        written = settle(runs, runs.split.written, runs.whole(runs.split.written))
    if written and written.complaint:
        message = "With this change the code does not compile."
        raise Decided(reason("does-not-compile", message, detail=written.complaint))


def base_reason(run: TestRun) -> Reason:
    code = "no-results" if run.ending in ("unstarted", "unreadable") else "base-broken"
    where = f", in {run.running}" if run.running else ""
    return explained(reason(code, f"On the base, {run.problem}{where}.", detail=run.output))


def nothing_loads(run: TestRun) -> Reason | None:
    """Return a reason if a run has errors and not one test: the set-up lacks something."""
    errors = [result for result in run.results.values() if result.bad]
    if not errors or not all(result.whole for result in run.results.values()):
        return None
    message = f"No test can be loaded on the base: {errors[0].headline}"
    return explained(reason("base-broken", message, path=errors[0].path, detail=errors[0].message))
