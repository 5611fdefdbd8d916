"""What an adapter is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from school_actions.agents.exchange import Exchange
from school_actions.agents.install import Package
from school_actions.agents.protocol import StatusLine
from school_actions.core import limits
from school_actions.core.records.work import Step
from school_actions.host.process import Finished

MAX_TURNS = 250  # backs the budget, which a free or very cheap model would never reach
OUTPUT_BYTES = 4 * limits.MIB  # kept of an agent's output, which is its trajectory


@dataclass(frozen=True)
class Assignment:
    """All that an adapter may know. The gateway's address is in the environment, as only the sandbox knows it."""

    exchange: Exchange
    program: str  # the installed agent, or the Python that has it
    model: str  # the provider's name for it
    api: str
    command: str = ""  # what the `command` agent runs
    read_only: bool = False  # it is to answer, not to edit
    files: Sequence[str] = ()  # to hand over, the most relevant first
    tests: Sequence[str] = ()  # shell commands, from the root
    reply_tokens: int = 0  # the limit of one reply, where the wire demands one
    responses: bool = False  # OpenAI's own endpoint, whose current models take tools only on the responses wire


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    reads_brief: bool = False  # on standard input: an argument cannot hold a long one


@dataclass(frozen=True)
class Transcript:
    """What the agent's own output says."""

    steps: Sequence[Step] = ()
    reply: str = ""  # the model's last message
    status: StatusLine | None = None  # a terminal status given there, not in the status file
    error: str | None = None  # the agent's own error signal


@dataclass(frozen=True)
class Agent:
    launch: Callable[[Assignment], Launch]
    read: Callable[[Exchange, Finished], Transcript]
    package: Package | None = None
    set_aside: Sequence[str] = ()  # the agent would obey or litter these paths: absent in its copy, and unchanged after
