"""Searching a tree for words, with one git process for many."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from school_actions.repo.trees import Trees


class WordSearch:
    """Which files of one tree hold a word. Answers are kept."""

    def __init__(self, trees: Trees, tree: str) -> None:
        self._trees, self.tree = trees, tree
        self._found: dict[str, Counter[str]] = {}

    def files(self, word: str) -> Counter[str]:
        """The paths that hold the word, each with its number of such lines."""
        self.load([word])
        return self._found.get(word, Counter())

    def load(self, words: Iterable[str]) -> None:
        """Search at once for words that may be asked for later."""
        new = {word for word in words if word and "\n" not in word and word not in self._found}
        if not new:
            return
        listed = os.fsencode("\n".join(new))
        rows = self._trees.git.attempt("grep", "-zInowF", "-f", "-", self.tree, stdin=listed).stdout
        places: dict[str, set[tuple[str, str]]] = {}
        for path, line, match in re.findall(r"[0-9a-f]+:([^\0]*)\0(\d+)\0(.*)\n", os.fsdecode(rows)):
            places.setdefault(match, set()).add((path, line))
        for word in new:
            # Git reports the longest match only, and `money.json` holds `money` too.
            within = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search
            lines = {place for match in filter(within, places) for place in places[match]}
            self._found[word] = Counter(sorted(path for path, _ in lines))
