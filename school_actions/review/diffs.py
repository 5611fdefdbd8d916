"""The change as judges read it: whole, or in parts, or not at all."""

from dataclasses import dataclass

from school_actions.core.text import lenient
from school_actions.repo import generated_files
from school_actions.repo.trees import SUBMODULE, Change, Entry, Trees
from school_actions.review.framing import visible
from school_actions.review.seats import ReviewUnavailable

PART_CHARS = 200_000  # some 60,000 tokens: a model reads more than that less closely, whatever its window
DIFF_CHARS = 8 * PART_CHARS
_WIDE, _NARROW = 40, 5  # lines of code around each edit


@dataclass(frozen=True)
class Diff:
    files: str  # a line for each changed file
    text: str

    def parts(self, size: int) -> list[str]:
        """Cut between files where possible, else between lines. Joined, the parts are the whole text."""
        parts, start = [], 0
        while len(self.text) - start > size:
            window = (start + size // 2, start + size)
            cuts = (self.text.rfind(mark, *window) + 1 for mark in ("\ndiff --git ", "\n@@ ", "\n"))
            end = next((cut for cut in cuts if cut), window[1])
            parts.append(self.text[start:end])
            start = end
        return [*parts, self.text[start:]]

    def header_before(self, offset: int) -> str:
        """The header of the file that the text is in the middle of at `offset`, if it is."""
        if offset == 0 or self.text.startswith("diff --git ", offset):
            return ""
        start = self.text.rfind("\ndiff --git ", 0, offset) + 1
        return self.text[start : self.text.index("\n", start)]


def read_diff(trees: Trees, base: str, tree: str) -> Diff:
    changes, generated = trees.changes(base, tree), generated_files.too_long_to_read(trees, base, tree)
    shown = [change for change in changes if change.path not in generated]
    old, _ = _as_text(trees, base, {change.path: change.old for change in shown})
    tree = generated_files.without(trees, base, tree, generated)
    new, binary = _as_text(trees, tree, {change.path: change.new for change in shown})
    kinds = dict.fromkeys(binary, "binary") | dict.fromkeys(generated, "generated")
    for context in (_WIDE, _NARROW):
        raw = trees.diff(old, new, context=context, binary=False)
        if len(raw) <= PART_CHARS:
            break
    text = visible(raw[: 4 * DIFF_CHARS + 4].decode(errors="backslashreplace"))  # UTF-8 has up to 4 bytes a character
    if len(text) > DIFF_CHARS:
        raise ReviewUnavailable(
            f"The change is too large to review: its diff has {len(raw):,} bytes, and the limit is {DIFF_CHARS:,} "
            "characters. No judge has read it. Review it by hand, or split the task."
        )
    return Diff("\n".join(_describe(change, kinds.get(change.path)) for change in changes), text)


def _as_text(trees: Trees, tree: str, entries: dict[str, Entry | None]) -> tuple[str, set[str]]:
    """Git calls a file with one NUL byte binary, which would hide UTF-16 and any code that carries one on purpose.

    Returns the tree with such files made readable, and the paths of the files that really are binary.
    """
    files = {path: entry for path, entry in entries.items() if entry and entry.mode != SUBMODULE}
    readable, binary = {}, set()
    for path, data in zip(files, trees.blobs(entry.oid for entry in files.values()), strict=True):
        if b"\0" not in data[:8000]:
            continue
        sample = lenient(data[:65536])
        odd = sum(char == "\ufffd" or not (char.isprintable() or char.isspace()) for char in sample)
        if odd * 10 < len(sample):
            readable[path] = visible(lenient(data)).encode()
        else:
            binary.add(path)
    return trees.compose(tree, readable) if readable else tree, binary


def _describe(change: Change, unshown: str | None) -> str:
    path = change.path.replace("\n", "\\n")
    if change.new is None:
        return f"deleted {path}"
    kind = f"{unshown}, not shown, " if unshown else ""
    return f"{'changed' if change.old else 'added'} {path} ({kind}{change.new.size} bytes)"
