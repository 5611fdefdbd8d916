"""Reading memory's files, and setting aside those that cannot be read."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC

from pydantic import ValidationError

from school_actions.core.files import Draft, Files
from school_actions.core.records.memory import Episode
from school_actions.core.text import lenient, one_line

TRAJECTORIES = "data/trajectories"
LESSONS = "data/consolidation"
ASIDE = "data/set-aside"


@dataclass(frozen=True)
class Unreadable:
    path: str
    cause: str

    def note(self) -> str:
        return f"{self.path} on the state branch {self.cause}, and is not used. The next checkpoint sets it aside."


def cause_of(error: ValidationError) -> str:
    if any(fault["loc"] == ("format",) and fault["type"] == "less_than_equal" for fault in error.errors()):
        return "has a newer format than this release reads"
    fault = error.errors()[0]
    return f"is unreadable ({one_line(' '.join([*map(str, fault['loc']), fault['msg']]), 100)})"


def digest(data: bytes | str) -> str:
    return hashlib.sha256(data.encode(errors="replace") if isinstance(data, str) else data).hexdigest()[:16]


def slug(text: str, width: int = 48) -> str:
    """Safe as a file name on every system and as the name of a note."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:width].strip("-")


def episode_path(episode: Episode) -> str:
    return f"{TRAJECTORIES}/{episode.at.astimezone(UTC):%Y%m%dT%H%M%SZ}{_suffix(episode)}"


def _suffix(episode: Episode) -> str:
    task = slug(episode.task, 64)
    return f"--{task if task == episode.task else f'{task}-{digest(episode.task)[:6]}'}--{episode.attempt}.json"


def read_episodes(state: Files) -> tuple[dict[str, Episode], list[Unreadable]]:
    """By path, oldest first."""
    found, broken = {}, []
    for path in state.names(TRAJECTORIES):
        if path.endswith(".json"):
            try:
                found[path] = Episode.model_validate_json(lenient(state.read(path) or b""))
            except ValidationError as error:
                broken.append(Unreadable(path, cause_of(error)))
    return dict(sorted(found.items(), key=lambda item: (item[1].at, item[1].attempt, item[0]))), broken


def set_aside(draft: Draft, file: Unreadable) -> str:
    """Move the file out of memory's way without losing it, and return a note for a person."""
    data = draft.read(file.path) or b""
    target = f"{ASIDE}/{digest(data)[:8]}-{file.path.rpartition('/')[2]}"
    draft.write(target, data.decode(errors="backslashreplace"))
    draft.delete(file.path)
    return f"{file.path} on the state branch {file.cause}. It was set aside as {target}: repair it and move it back, or delete it."
