"""What an adapter is."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from school_actions.core.config.crew import Student
from school_actions.core.records.work import Step
from school_actions.crew.desk import Desk
from school_actions.crew.install import Package
from school_actions.crew.order import Order
from school_actions.crew.protocol import Status
from school_actions.host.process import Finished

MAX_TURNS = 250  # backs the budget, which a free or very cheap model would never reach


@dataclass(frozen=True)
class Seat:
    """All that an adapter may know. The gateway's address is in the environment, as only the sandbox knows it."""

    order: Order
    student: Student
    desk: Desk
    program: str  # the installed agent, or the Python that has it
    model: str  # the provider's name for it
    api: str
    files: Sequence[str] = ()  # the order's files that the copy holds, and that are small enough to hand over


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    reads_brief: bool = False  # on standard input: an argument cannot hold a long one


@dataclass(frozen=True)
class Account:
    """What the agent's own output says."""

    steps: Sequence[Step] = ()
    reply: str = ""  # the model's last message
    status: Status | None = None  # a terminal status given there, not in the status file
    error: str | None = None  # the agent's own error signal


@dataclass(frozen=True)
class Agent:
    launch: Callable[[Seat], Launch]
    read: Callable[[Desk, Finished], Account]
    package: Package | None = None
    set_aside: Sequence[str] = ()  # the agent would obey or litter these paths: absent in its copy, and unchanged after


def events(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects of a stream of lines. Banners, and lines cut by the output limit, are passed over."""
    for line in output.split("\n"):
        if line.startswith("{"):
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                continue


def dig(data: Any, *keys: str) -> Any:
    """A nested field, or None: the student can write to its agent's output, so no shape is certain."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def words(value: Any) -> str:
    """The text of a field that is a string, a list of content blocks, or a tool's arguments."""
    if isinstance(value, list):
        return "\n".join(str(dig(block, "text") or "") for block in value)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def last_message(steps: Sequence[Step]) -> str:
    """What the model said at the very end, if it ended by speaking."""
    return steps[-1].text if steps and steps[-1].kind == "message" else ""
