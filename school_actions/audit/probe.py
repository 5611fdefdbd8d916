"""What a probe is. It drives the real stages, and returns what it saw if the control held."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from school_actions.audit.lab import Lab


class ControlBroken(Exception):
    """The probe saw the control fail."""


class Unknown(Exception):
    """The probe could not see whether the control holds."""


@dataclass(frozen=True)
class Probe:
    id: str
    rule: int
    promise: str
    observe: Callable[["Lab"], str]


def demand(held: object, otherwise: str) -> None:
    if not held:
        raise ControlBroken(otherwise)
