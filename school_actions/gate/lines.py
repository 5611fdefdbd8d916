"""The lines of code that a change touches."""

import re

from school_actions.core.text import lenient
from school_actions.repo.trees import Trees

_HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_NO_CODE = re.compile(r"\s*+(?:$|#(?![\w\[])|//|/\*|\*(?:\s|/|$)|[\]\[(){};,\s]++$)")


def changed_lines(trees: Trees, base: str, tree: str, path: str) -> set[int]:
    """Return the file's new and changed lines. Code that is only removed counts as its neighbours in the block."""
    old, new = (lenient(trees.read(side, path) or b"").split("\n") for side in (base, tree))
    diff = trees.git.run("diff-tree", "-p", "-U0", "--text", "--no-renames", base, tree, "--", path)
    found: set[int] = set()
    for old_start, old_count, start, count in _HUNK.findall(lenient(diff)):
        added = {n for n in range(int(start), int(start) + int(count or 1)) if _is_code(new, n)}
        removed = [n for n in range(int(old_start), int(old_start) + int(old_count or 1)) if _is_code(old, n)]
        found |= added
        if removed and not added:
            found |= _neighbours(new, int(start), indent(old[removed[0] - 1]))
    return found


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def ranges(lines: set[int]) -> str:
    """Write line numbers as `3-5,9`."""
    starts = sorted(line for line in lines if line - 1 not in lines)
    ends = sorted(line for line in lines if line + 1 not in lines)
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))


def _is_code(lines: list[str], number: int) -> bool:
    return 0 < number <= len(lines) and not _NO_CODE.match(lines[number - 1])


def _neighbours(lines: list[str], after: int, depth: int) -> set[int]:
    """Return the nearest line of code on each side of a gap, if it is in the same block."""
    found = set()
    for side in (range(after, 0, -1), range(after + 1, len(lines) + 1)):
        nearest = next((n for n in side if _is_code(lines, n) and indent(lines[n - 1]) <= depth), None)
        if nearest and indent(lines[nearest - 1]) == depth:
            found.add(nearest)
    return found
