"""What a repository's own workflow files say of when they run."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import yaml

FOLDER = ".github/workflows/"


def triggers(text: str) -> dict[str, Any]:
    """A workflow's events, each with its settings. One that cannot be parsed has none, as on GitHub."""
    on = _parsed(text).get("on") or {}
    return on if isinstance(on, dict) else dict.fromkeys(map(str, on if isinstance(on, list) else [on]))


def ci_workflows(paths: Iterable[str], read: Callable[[str], str], events: Collection[str]) -> list[str]:
    """The names of the workflows, other than the school's, that one of the events starts."""
    names = []
    for path in sorted(paths):
        file = path.removeprefix(FOLDER)
        if file == path or "/" in file or file.startswith("school") or not file.endswith((".yml", ".yaml")):
            continue
        text = read(path)
        if any(event in events for event in triggers(text)):
            names.append(str(_parsed(text).get("name") or path))
    return list(dict.fromkeys(names))


def _parsed(text: str) -> dict[str, Any]:
    try:
        parsed = yaml.load(text, yaml.BaseLoader)  # all scalars stay text; any other loader reads `on` as True
    except (yaml.YAMLError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}
