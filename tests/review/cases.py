"""A review of a change that the gate is taken to have verified."""

from school_actions.core.records.gate import Gate, Witness
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Entire
from school_actions.review.case import Case
from school_actions.review.panel import judge
from tests.support.repos import CALC, CALC_FIX, CALC_ISSUE, make_context, tree_with

NO_ENTIRE = Entire(status="not_run")
WITNESS = "tests/test_mean.py::test_fraction"
ISSUE = Issue(title=CALC_ISSUE.partition("\n")[0], body=CALC_ISSUE.partition("\n")[2].strip())

# CALC_FIX passes the first and fails the second. OVERFIT passes its own witness and fails both.
HOLDS = "from calc import mean\n\n\ndef test_quarters():\n    assert mean([1, 1, 1, 2]) == 1.25\n"
BREAKS = "from calc import mean\n\n\ndef test_empty():\n    assert mean([]) == 0\n"
OVERFIT = {
    **CALC_FIX,
    "calc.py": CALC["calc.py"].replace("sum(values) // len(values)", "2 * sum(values) // len(values) / 2"),
}


def case_of(ctx, change=CALC_FIX, **more):
    witnesses = [Witness(test=WITNESS, before="assert 1 == 1.5")]
    tree = tree_with(ctx, change)
    gate = Gate(verdict="verified", base=ctx.base, tree=tree, fail_to_pass=[WITNESS], witnesses=witnesses)
    return Case(**{"issue": ISSUE, "gate": gate, "usd": 3, **more})


def context_for(tmp_path, bench, config=None, files=CALC):
    return make_context(tmp_path, files, {"models": bench.models("big"), **(config or {})}, bench.environ)


def reviewed(ctx, change=CALC_FIX, **more):
    return judge(ctx, case_of(ctx, change, **more), NO_ENTIRE)
