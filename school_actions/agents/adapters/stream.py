"""Reading the lines of JSON that agents print."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from school_actions.core.records.work import Step
from school_actions.core.text import printable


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
        value = "\n".join(str(dig(block, "text") or "") for block in value)
    if value is None:
        return ""
    return printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def last_message(steps: Sequence[Step]) -> str:
    """What the model said at the very end, if it ended by speaking."""
    return steps[-1].text if steps and steps[-1].kind == "message" else ""
