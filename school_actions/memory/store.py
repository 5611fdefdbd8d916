"""Reading memory's files, and setting aside those that cannot be read."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC

from pydantic import ValidationError

from school_actions.core.files import Draft, Files
from school_actions.core.records.memory import Episode, Register
from school_actions.core.text import lenient, one_line

TRAJECTORIES = "data/trajectories"
LESSONS = "data/consolidation"
REGISTER = "data/lessons.json"
ASIDE = "data/set-aside"
NEWER = "has a newer format than this release reads"


@dataclass(frozen=True)
class UnreadableNote:
    path: str
    cause: str

    def note(self) -> str:
        return f"{self.path} on the state branch {self.cause} and is not used. The next checkpoint sets it aside."


def cause_of(error: ValidationError) -> str:
    if any(fault["loc"] == ("format",) and fault["type"] == "less_than_equal" for fault in error.errors()):
        return NEWER
    fault = error.errors()[0]
    return f"is unreadable ({one_line(' '.join([*map(str, fault['loc']), fault['msg']]), 100)})"


def digest(data: bytes | str) -> str:
    return hashlib.sha256(data.encode(errors="replace") if isinstance(data, str) else data).hexdigest()[:16]


def slug(text: str, width: int = 48) -> str:
    """Safe as a file name on every system and as the name of a note."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:width].strip("-")


def episode_path(episode: Episode) -> str:
    return f"{TRAJECTORIES}/{episode.at.astimezone(UTC):%Y%m%dT%H%M%SZ}{episode_ending(episode)}"


def episode_ending(episode: Episode) -> str:
    """The part of the path that says which attempt it is."""
    task = slug(episode.task, 64)
    return f"--{task if task == episode.task else f'{task}-{digest(episode.task)[:6]}'}--{episode.attempt}.json"


def read_episodes(state: Files) -> tuple[dict[str, Episode], list[UnreadableNote]]:
    """By path, oldest first."""
    found, broken = {}, []
    for path in state.names(TRAJECTORIES):
        if path.endswith(".json"):
            try:
                found[path] = Episode.model_validate_json(lenient(state.read(path) or b""))
            except ValidationError as error:
                broken.append(UnreadableNote(path, cause_of(error)))
    return dict(sorted(found.items(), key=lambda item: (item[1].at, item[1].attempt, item[0]))), broken


def read_register(state: Files) -> tuple[Register, list[UnreadableNote]]:
    """Without it every note counts as a person's, so that nothing is overwritten."""
    data = state.read(REGISTER)
    try:
        return Register() if data is None else Register.model_validate_json(lenient(data)), []
    except ValidationError as error:
        return Register(), [UnreadableNote(REGISTER, cause_of(error))]


def set_aside(draft: Draft, file: UnreadableNote) -> str:
    """Move the file out of memory's way without losing it, and return a note for a person."""
    data = draft.read(file.path) or b""
    target = f"{ASIDE}/{digest(data)[:8]}-{file.path.rpartition('/')[2]}"
    draft.write(target, data.decode(errors="backslashreplace"))
    draft.delete(file.path)
    remedy = "repair it and move it back, or delete it"
    return f"{file.path} on the state branch {file.cause}. It was set aside as {target}: {remedy}."


def waiting(state: Files) -> list[str]:
    """What was set aside is reported until a person has dealt with it."""
    names = state.names(ASIDE)
    if not names:
        return []
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return [f"Unreadable memory is set aside on the state branch: {listed}. Repair it and move it back, or delete it."]
