"""Which tests could run some lines of code, judged by the names that lead from the one to the other.

A test that cannot run here leaves no trace to follow, so the text is all there is. It errs towards "could".
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from school_actions.gate.lines import indent
from school_actions.languages.profile import module_of

_WORD = re.compile(r"\w+")
_DEFINES = re.compile(
    r"\s*(?:[\w()]+\s+){0,4}?(?:def|class|function\*?|func|fn|fun|const|let|var|type|struct|enum|trait|interface"
    r"|object|record|impl(?:<[^>]*>)?(?:\s+\S+\s+for)?)\s+(?:\((?:\w+\s+)?\*?(\w+)[^)]*\)\s*)?(\w+)"
    r"|(\w+)\s*(?::[^=]*)?=(?!=)"
)
_IMPORT = re.compile(r"(?:pub\s+)?(?:import|from|use|package)\b")
_ALIAS = re.compile(r"\bas\s+(\w+)|^import\s+(\w+)\s*(?:,|from\b)")
_STARTS_A_PROCESS = re.compile(r"subprocess\.|\bspawn|\bexec(?:a|Sync|File|\.Command)|Command::|ProcessBuilder")
_OWN_FOLDER = re.compile(r"""['"]\.\.?(?:/\.\.)*/?['"]""")
_SET_UP = re.compile(r"(?i)(?:def |func )?(?:before|set_?up|TestMain)")  # runs for a file's tests, unnamed by them


@dataclass(frozen=True, eq=False)
class _Block:
    """A statement at the top of a file, with all that is inside it."""

    first: int
    text: str
    names: set[str]  # by which other code gets at it


class Reach:
    def __init__(self, texts: Mapping[str, str], lines: Mapping[str, set[int]]) -> None:
        """`texts` are the project's sources. A file of `lines` that is not among them is reached by its name."""
        self._blocks = {path: list(_blocks(path, text)) for path, text in texts.items()}
        self._own_names: set[str] = set()
        others = [PurePosixPath(path).name for path in lines.keys() - texts.keys()]
        users, holders = defaultdict(list), []
        for block in (block for blocks in self._blocks.values() for block in blocks):
            for word in {*_WORD.findall(block.text), *(["index"] if _OWN_FOLDER.search(block.text) else ())}:
                users[word].append(block)
            if any(name in block.text for name in others):
                holders.append(block)
        for path in lines.keys() & texts.keys():
            rows = texts[path].split("\n")
            for line in lines[path]:
                holders += [block for block in self._blocks[path] if block.first <= line][-1:]
                self._own_names |= _enclosing_name(rows, line)
        self._reached = set(holders)
        names = self._own_names.union(*(block.names for block in holders))
        while names:
            fresh = set(users.pop(names.pop(), ())) - self._reached
            self._reached |= fresh
            names.update(name for block in fresh for name in block.names)

    def could_run(self, test: str, path: str | None) -> bool:
        """Whether any chain of names leads from the test to the lines. One that starts a process may run anything."""
        if path is None or path not in self._blocks:
            return True
        blocks = self._blocks_of(test, path) + [block for block in self._blocks[path] if _SET_UP.match(block.text)]
        return any(block in self._reached or _STARTS_A_PROCESS.search(block.text) for block in blocks)

    def names_them(self, test: str, path: str | None) -> bool:
        """Whether the test itself names a function that holds one of the lines."""
        blocks = self._blocks_of(test, path) if path and path in self._blocks else []
        return any(self._own_names.intersection(_WORD.findall(block.text)) for block in blocks)

    def _blocks_of(self, test: str, path: str) -> list[_Block]:
        """Return the blocks that may hold the test: the whole file, if its name is not found."""
        name = re.split(r"::| > ", test.partition("[")[0])[-1].partition("/")[0]
        named = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        return [each for each in self._blocks[path] if "::" in test and named.search(each.text)] or self._blocks[path]


def _blocks(path: str, text: str) -> Iterator[_Block]:
    rows = text.split("\n")
    starts, decorated = [], False
    for number, row in enumerate(rows):
        if re.match(r"[\w@]", row):
            starts += [] if decorated else [number]
            decorated = row.startswith("@")
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        yield _Block(start + 1, "\n".join(rows[start:end]), _names(path, rows[start:end]))


def _names(path: str, rows: list[str]) -> set[str]:
    if _IMPORT.match(rows[0]):
        return {first or second for first, second in _ALIAS.findall("\n".join(rows))}
    # What a decorator such as `@app.route` registers is reached through `app`.
    names = {found[1] for row in rows if (found := re.match(r"@(?!pytest|functools|typing|mock)(\w+)\.", row))}
    header = next((row for row in rows if re.match(r"\w", row)), "")
    defined = _DEFINES.match(header[:300])
    if defined and "export default" not in header:
        return names | set(filter(None, defined.groups()))
    # A bare statement, such as `app.get(...)` or `if __name__ == ...`, acts through its object or its module.
    return names | {*re.findall(r"^(?!module\b)(\w+)\.", header), PurePosixPath(path).stem, module_of(path)[-1]}


def _enclosing_name(rows: list[str], line: int) -> set[str]:
    """Return the name of the innermost definition around a line, or of its class if it is never called by name."""
    depth = indent(rows[line - 1]) + 1 if line <= len(rows) else 0
    for row in reversed(rows[:line]):
        if re.match(r"\s*\w", row) and indent(row) < depth:
            depth = indent(row)
            defined = _DEFINES.match(row[:300])
            if defined and defined[2] and not defined[2].startswith("__") and row.rstrip().endswith((":", "{", "(")):
                return {defined[2]}
    return set()
