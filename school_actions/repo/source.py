"""Reading one project's files out of a tree, without running or checking out anything."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from school_actions.core import globs, limits
from school_actions.core.text import lenient
from school_actions.repo.trees import EXECUTABLE, FILE, Entry, Trees

_LARGEST_TEXT = 8 * limits.MIB


class Source:
    """Paths are relative to the project's folder. A missing or malformed file reads as empty."""

    def __init__(self, trees: Trees, tree: str, path: str = "") -> None:
        self.trees, self.tree, self.path = trees, tree, path
        self._texts: dict[str, str] = {}
        self._tomls: dict[str, tuple[dict[str, Any], str | None]] = {}

    @cached_property
    def everything(self) -> dict[str, Entry]:
        """The whole repository's entries, by their path from its root."""
        return self.trees.entries(self.tree)

    @cached_property
    def files(self) -> dict[str, Entry]:
        prefix = f"{self.path}/" if self.path else ""
        return {path.removeprefix(prefix): e for path, e in self.everything.items() if path.startswith(prefix)}

    def at(self, path: str) -> "Source":
        """Return the project in another folder of the same tree."""
        if path == self.path:
            return self
        other = Source(self.trees, self.tree, path)
        other.everything = self.everything
        return other

    def __contains__(self, name: str) -> bool:
        return self.from_root(name) in self.everything

    def from_root(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, name))

    def matching(self, *patterns: str) -> list[str]:
        """List the files that match patterns in the style of .gitignore."""
        return [name for name in self.files if globs.matches(name, patterns)]

    def named(self, regex: str) -> list[str]:
        return list(filter(re.compile(regex).search, self.files))

    def text(self, name: str) -> str:
        if name not in self._texts:
            self._texts[name] = dict(self.texts([name])).get(name, "")
        return self._texts[name]

    def texts(self, names: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Read many files through one git process."""
        entries = {name: self.everything.get(self.from_root(name)) for name in names}
        oids = {n: e.oid for n, e in entries.items() if e and e.mode in (FILE, EXECUTABLE) and e.size <= _LARGEST_TEXT}
        return zip(oids, map(lenient, self.trees.blobs(oids.values())), strict=True)

    def toml(self, name: str) -> dict[str, Any]:
        return self._parsed(name)[0]

    def toml_problem(self, name: str) -> str | None:
        return self._parsed(name)[1]

    def _parsed(self, name: str) -> tuple[dict[str, Any], str | None]:
        if name not in self._tomls:
            try:
                self._tomls[name] = tomllib.loads(self.text(name)), None
            except (ValueError, RecursionError) as error:
                self._tomls[name] = {}, str(error)
        return self._tomls[name]

    def json(self, name: str) -> dict[str, Any]:
        try:
            return table(json.loads(self.text(name)))
        except (ValueError, RecursionError):
            return {}


def dig(data: Any, *keys: str) -> Any:
    """Return a value deep in a parsed manifest, or None, whatever shape the manifest has."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def table(data: Any, *keys: str) -> dict[str, Any]:
    found = dig(data, *keys)
    return found if isinstance(found, dict) else {}


def strings(data: Any, *keys: str) -> list[str]:
    found = dig(data, *keys)
    if isinstance(found, str):
        return found.splitlines()
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []
