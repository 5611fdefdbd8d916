"""The change must leave alone the rules that the gate works by."""

from school_actions.core import globs
from school_actions.core.config.root import PATH
from school_actions.core.reasons import listing, reason
from school_actions.core.text import count
from school_actions.gate.inspection import Findings, Inspection

_POLICY = (f"/{PATH}", "/.github/school/", "/flake.nix", "/flake.lock")


def check(inspection: Inspection) -> Findings:
    changes = inspection.split.changes
    found = Findings(f"It applies, and changes {count(len(changes), 'file')}.", {"files": len(changes)})
    if paths := list(filter(is_policy, changes)):
        message = f"The change edits the rules by which changes are verified: {listing(paths)}."
        found.reasons.append(reason("policy-changed", message, path=paths[0]))
    return found


def is_policy(path: str) -> bool:
    return globs.matches(path, _POLICY)
