"""What the gate would say, for `school-check`: no repeats, no broken variants, no exam and no sign of gaming."""

from collections.abc import Sequence
from dataclasses import replace

from school_actions.core.prose import evidence
from school_actions.core.reasons import is_blameless
from school_actions.gate.terms import Terms
from school_actions.gate.verify import verify
from school_actions.workspace.context import RunContext

_EXIT = {"verified": 0, "failed": 1, "unproven": 3, "unrunnable": 4}


def advise(ctx: RunContext, tree: str, terms: Terms, hidden: Sequence[str]) -> tuple[int, str]:
    """Return `school-check`'s exit code and words. It tests without the hidden paths, which a test could print."""
    if hidden:
        ctx = replace(ctx, base=ctx.trees.commit(ctx.trees.without(ctx.base, hidden), None, "The base"))
    gate = verify(replace(ctx, say=lambda message: None), ctx.trees.without(tree, hidden), replace(terms, advice=True))
    shown = gate.but(evidence=[item for item in gate.evidence if item.status != "not_run"])
    return 0 if is_blameless(gate) else _EXIT[gate.verdict], evidence.plain(shown)
