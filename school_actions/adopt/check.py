"""One line of what `school doctor` finds."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """`problem` means that the loop could not run here; a `warning` is worth mending but does not stop it."""

    id: str
    status: Literal["ok", "problem", "warning", "unknown"]
    detail: str
    remedy: str = ""
