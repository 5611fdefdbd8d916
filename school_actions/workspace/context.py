"""What everything that runs repository code needs to know."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from school_actions.core.config.root import Config
from school_actions.core.records.spend import Stop
from school_actions.repo.trees import Trees
from school_actions.sandbox.base import Sandbox


def _silent(message: str) -> None:
    pass


def _carry_on() -> None:
    return None


@dataclass(frozen=True)
class RunContext:
    trees: Trees
    base: str  # the commit that the work starts from
    policy: str  # the commit that config, role texts and flake come from: the default branch at admission
    config: Config
    sandbox: Sandbox
    scratch: Path  # removed when the command ends
    environ: Mapping[str, str] = field(repr=False)  # the supervisor's, secrets included: never for a job
    say: Callable[[str], None] = _silent  # progress, for a person
    stop: Callable[[], Stop | None] = _carry_on  # the hold; cheap enough to poll
    images: Sequence[bytes] = field(default=(), repr=False)  # the screenshots, for every model
