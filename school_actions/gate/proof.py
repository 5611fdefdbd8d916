"""The proof for one project, from top to bottom."""

from concurrent.futures import Future

from school_actions.core.reasons import reason
from school_actions.gate import endings, new_tests, old_tests, witnesses
from school_actions.gate.runs import Decided, Findings, Runs
from school_actions.gate.split import Split
from school_actions.languages.running.base import Plan, TestRun
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project


def prove(environment: Environment, project: Project, split: Split) -> Findings:
    with Runs(environment, project, split) as trial:
        try:
            _prove(trial)
        except Decided as decided:
            trial.found.reasons.append(decided.reason)
        return trial.found


def _prove(trial: Runs) -> None:
    split, say = trial.split, trial.environment.ctx.say
    say("Running the candidate's code under the base's tests")
    trial.whole(split.guarded)
    listed = trial.inventory()
    own = _start_own_tests(trial)

    # The targeted runs go on while the full one is under way.
    written = endings.settle(trial, split.written, own) if own else None
    if written and not trial.runs_all and any(now.bad and not now.whole for now in written.results.values()):
        # A test may rely on what earlier tests do, so a failure counts only in the company of them all.
        trial.runs_all, trial.targets = True, Plan(files=trial.targets.files)
        written = endings.settle(trial, split.written, trial.whole(split.written))
    if written and trial.changed_code and trial.targets.files:
        say("Running the new tests on the base's code")
        aimed = {test: now for test, now in written.results.items() if now.path in trial.targets.files}
        witnesses.examine(trial, witnesses.claims_of(trial, TestRun(aimed), trial.targets))
    if trial.changed_code and not trial.found.witnesses and not trial.runs_all:
        trial.whole(split.base)  # for `_look_further`, beside the run that is under way
    guarded, inventory = endings.settle(trial, split.guarded, trial.whole(split.guarded)), trial.wait(listed)
    endings.require_build(trial, inventory, guarded, written)
    runs = (guarded, written) if written else (guarded,)
    trial.found.ran = {test for run in runs for test, result in run.results.items() if not result.whole}
    if not trial.found.ran and (broken := endings.nothing_loads(inventory)):
        raise Decided(broken)

    old_tests.check_old_tests(trial, guarded, inventory, written or TestRun({}))
    if written and split.written != split.guarded:
        new_tests.check_new_tests(trial, written, inventory)
    old_tests.note_removed(trial, guarded, written or TestRun({}))
    if trial.changed_code and not trial.found.witnesses:
        _look_further(trial, guarded, written)
    if foreign := [path for run in runs for path in run.foreign if not trial.found.witnesses]:
        message = f"The tests import an installed copy of {foreign[0]}, not the one under test."
        raise Decided(reason("imports-elsewhere", message, path=foreign[0]))
    witnesses.report_signs(trial, witnesses.evidence_for(trial, ()))


def _start_own_tests(trial: Runs) -> Future[TestRun] | None:
    """The candidate as it is: the tests that changed, or all if others may feel the change."""
    if trial.runs_all:
        return trial.whole(trial.split.written)
    return trial.start(trial.split.written, trial.targets) if trial.targets.files else None


def _look_further(trial: Runs, guarded: TestRun, written: TestRun | None) -> None:
    """The witness may be an old test that failed on the base, or one that new data or helpers make."""
    trial.environment.ctx.say("Looking for a witness among the old tests")
    if trial.runs_all and written:
        claims = witnesses.claims_of(trial, written, Plan())
    else:
        claims = witnesses.claims_between(trial.wait(trial.whole(trial.split.base)), guarded)
    witnesses.examine(trial, [claim for claim in claims if claim.test not in trial.found.examined])
