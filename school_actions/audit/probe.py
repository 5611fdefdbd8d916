"""What a probe is: it drives the real stages, and returns what it saw if the control held."""

from collections.abc import Callable
from dataclasses import dataclass

from school_actions.audit.lab import Lab


class ControlBroken(Exception):
    """The probe saw the control fail."""


@dataclass(frozen=True)
class Probe:
    id: str
    rule: int
    promise: str
    observe: Callable[[Lab], str]


def probe(rule: int, promise: str) -> Callable[[Callable[[Lab], str]], Probe]:
    """Make a function a probe of this rule. Its id is the function's name, with hyphens."""
    return lambda observe: Probe(observe.__name__.replace("_", "-"), rule, promise, observe)


def demand(held: object, otherwise: str) -> None:
    if not held:
        raise ControlBroken(otherwise)
