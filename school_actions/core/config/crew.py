"""Students."""

from typing import Literal, Self

from pydantic import Field, model_validator

from school_actions.core.config.models import Model
from school_actions.core.config.section import HostNames, Section
from school_actions.core.errors import InputError

Harness = Literal["mini-swe-agent", "claude-code", "codex", "hermes", "opencode", "aider"]
AgentName = Literal["mini-swe-agent", "command", "claude-code", "codex", "hermes", "opencode", "aider", "firstmate"]

_ONLY_SPEAKS = {"claude-code": "anthropic", "codex": "openai"}


class Student(Section):
    agent: AgentName = "mini-swe-agent"
    """The program that does the work."""
    model: str | None = None
    """A name under `models`. Without one, a `command` student costs $0."""
    command: str | None = None
    """For `agent: command`: a shell command, run in the sandbox in a copy of the repository."""
    network: HostNames = Field(default_factory=list)
    """Hosts that the student may reach through the gateway, such as `docs.example.org`. Default: none."""
    harness: Harness | None = None
    """For `agent: firstmate`: the agent that FirstMate starts, and the last fall-back. Default: `hermes`."""
    run_on_host: bool = False
    """For `agent: firstmate`, which needs it: the owner accepts that this student runs outside the sandbox."""

    @property
    def program(self) -> str:
        """The agent that talks to the model."""
        return (self.harness or "hermes") if self.agent == "firstmate" else self.agent

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.agent == "command" and not (self.command or "").strip():
            raise ValueError("`agent: command` has nothing to run. Add `command: ./my-agent.sh`")
        if self.command and "\0" in self.command:
            raise ValueError("`command` holds a NUL character, which no shell can run. Remove it")
        if self.agent != "command" and self.command is not None:
            raise ValueError(f"{self.agent} does not run a `command`. Set `agent: command`, or remove `command`")
        if self.agent != "command" and self.model is None:
            raise ValueError(f"{self.agent} needs a model. Add `model:` with a name from `models`")
        if self.agent != "firstmate" and (self.harness or self.run_on_host):
            raise ValueError("`harness` and `run_on_host` are only for `agent: firstmate`. Remove them")
        if self.agent == "firstmate" and not self.run_on_host:
            raise ValueError(
                "firstmate runs outside the sandbox, with all the rights of the runner's user. "
                "Add `run_on_host: true` to accept that, or choose another agent"
            )
        return self


def check_student(name: str, student: Student, model: Model | None) -> None:
    """Refuse an agent that cannot speak to its model. `model` is what `student.model` names."""
    needed = _ONLY_SPEAKS.get(student.program)
    if model is None or needed in (None, model.api):
        return
    raise InputError(
        f"students.{name}: {student.program} speaks only the {needed} API, but the model {student.model!r} has "
        f"`api: {model.api}`. Give it a model with `api: {needed}`, or use mini-swe-agent, which speaks both."
    )
