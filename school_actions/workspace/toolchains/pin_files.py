"""The one-line files in which version managers keep a project's pin."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from school_actions.core.text import one_line
from school_actions.repo.source import Source
from school_actions.workspace.toolchains.model import Pin, version_in


def upwards(source: Source) -> Iterator[Source]:
    """Yield the project's folder and each above it, as version managers search them."""
    yield source
    for parent in PurePosixPath(source.path).parents:
        yield source.at("" if parent.name == "" else str(parent))


def named(source: Source, files: tuple[str, ...], plugins: str) -> tuple[str, str] | None:
    """Return the nearest such file and its first word; or the word after one of `plugins` in asdf's .tool-versions."""
    for folder in upwards(source):
        for name in (*files, ".tool-versions"):
            start = rf"(?:{plugins})[ \t]+" if name == ".tool-versions" else ""
            if name in folder and (found := re.search(rf"(?m)^[ \t]*{start}([^\s#]+)", folder.text(name))):
                return folder.from_root(name), one_line(found[1], 60)
    return None


def numbered(origin: str, word: str) -> Pin:
    """Return the pin of a plain version. Any other word, such as a local environment's name, binds nobody."""
    if re.fullmatch(r"[vV]?\d+(?:\.\d+)*(?:\.[xX*])*", word):
        return Pin(origin, word, version_in(word))
    return Pin(origin, word, binding=False)
