"""The status protocol: reading the lines in which an agent says how its work goes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from school_actions.core.text import printable

Verb = Literal["working", "done", "blocked", "failed"]
_VERBS: dict[str, Verb] = {
    "working": "working",
    "paused": "working",
    "resolved": "working",
    "done": "done",
    "blocked": "blocked",
    "needs-decision": "blocked",
    "failed": "failed",
}
_LINE = re.compile(rf"({'|'.join(_VERBS)})(?:[ \t]*\[[^\[\]]*\])*[ \t]*:(.*)", re.IGNORECASE | re.ASCII)
SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"  # mini-swe-agent's own way to end a run


@dataclass(frozen=True)
class StatusLine:
    verb: Verb
    text: str

    def __str__(self) -> str:
        return f"{self.verb}: {self.text}"


def parse(text: str) -> list[StatusLine]:
    """The lines that are `verb [tags]: text`. Other lines mean nothing, but that a question may run on over them."""
    statuses: list[StatusLine] = []
    question: list[str] = []
    for line in [*(printable(line).rstrip() for line in re.split(r"\r\n?|\n", text)), None]:
        found = _LINE.fullmatch(line.strip()) if line else None
        if question and (found or line is None):
            statuses[-1], question = StatusLine("blocked", "\n".join(question).strip()), []
        if found:
            statuses.append(StatusLine(_VERBS[found[1].lower()], found[2].strip()))
            question = [statuses[-1].text] if statuses[-1].verb == "blocked" else []
        elif question and line is not None:
            question.append(line)
    return statuses


def terminal(statuses: Sequence[StatusLine]) -> StatusLine | None:
    return next((status for status in reversed(statuses) if status.verb != "working"), None)


def in_reply(reply: str) -> StatusLine | None:
    """The status that closes or opens a model's last message, outside code blocks, with or without emphasis."""
    prose, fenced = [], False
    for line in reply.splitlines():
        if line.lstrip().startswith("```"):
            fenced = not fenced
        elif line.strip() and not fenced:
            prose.append(line.replace("**", "").strip().strip("`"))
    opening = parse("\n".join(prose))[:1] if parse("".join(prose[:1])) else []
    return terminal([*opening, *parse("".join(prose[1:][-1:]))])
