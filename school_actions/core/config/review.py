"""Judges and the rest of review."""

from typing import Literal, Self

from pydantic import Field, model_validator

from school_actions.core.config.section import Section


class Judge(Section):
    model: str | None = None
    """A name under `models`. With `command`, the model that the command reaches through the gateway."""
    command: str | None = None
    """A shell command, run in the sandbox in a copy of the base, with its prompt on standard input."""

    @model_validator(mode="after")
    def _is_someone(self) -> Self:
        if not (self.model or (self.command or "").strip()):
            raise ValueError("a judge needs a `model` or a `command`")
        return self


class Judges(Section):
    cto: Judge | None = None
    """Judges correctness and security. Default: a model other than the student's."""
    coo: Judge | None = None
    """Judges completeness against the issue. Default: a model other than the student's."""
    second: Judge | None = None
    """Asked once when neither judge finds anything. Default: another model, else a harsher brief."""
    examiner: Judge | None = None
    """Turns the issue into tests before any student is paid. Default: a judge's model, unless both are commands."""


class ReviewConfig(Section):
    entire: Literal["auto", "required", "off"] = "auto"
    """Whether `entire review` runs: where installed, always, or never."""
    exam: bool = True
    """Whether the examiner sets an exam for each task."""
    pulls: Literal["none", "agents", "everyone"] = "none"
    """Whose pull requests the judges also read, in school-gate.yml. It is paid for from the day's budget."""
    minutes: float = Field(default=10, gt=0, le=60)
    """The time limit of one answer, Entire's too. A lower `limits.minutes_per_attempt` applies instead."""
