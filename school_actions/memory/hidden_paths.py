"""Keeping sensitive paths out of a brief, as files and as mentions."""

import re
from collections.abc import Iterable

from school_actions.core import globs
from school_actions.core.records.memory import Episode, Lesson

_WORD = re.compile(r"[^\s`'\"<>()\[\]{},;:|=*#]{1,400}")


class HiddenPaths:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = list(patterns)
        # `secrets/` hides a folder, not the word. `Vaultfile` and `*.pem` are told by a word alone.
        self._bare = [pattern for pattern in self._patterns if "/" not in pattern]
        self._spaced = [part.lower() for p in self._patterns for part in re.split(r"[*?]+", p) if " " in part.strip()]

    def covers(self, path: str) -> bool:
        return globs.matches(path, self._patterns)

    def mentioned(self, text: str) -> bool:
        if not self._patterns:
            return False
        for word in set(_WORD.findall(text.replace("\\", "/"))):
            parts = word.rstrip(".!?").split("/")
            patterns = self._patterns if len(parts) > 1 else self._bare
            if any(globs.matches("/".join(parts[at:]), patterns) for at in range(len(parts))):
                return True
        return any(part.strip("/") in text.lower() for part in self._spaced)

    def covers_episode(self, episode: Episode) -> bool:
        if not self._patterns:
            return False
        said = [episode.title, episode.issue, *(f"{each.path} {each.summary}" for each in episode.findings)]
        if gate := episode.gate:
            said += [*gate.fail_to_pass, *gate.regressions, *(f"{each.path} {each.message}" for each in gate.reasons)]
        return any(map(self.covers, episode.paths)) or self.mentioned("\n".join(said))

    def covers_lesson(self, lesson: Lesson) -> bool:
        said = "\n".join([lesson.title, lesson.text, *lesson.evidence])
        return any(map(self.covers, [*lesson.files, *lesson.touched])) or self.mentioned(said)
