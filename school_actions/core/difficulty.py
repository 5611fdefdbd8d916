"""How hard a task is and which part of the repository it belongs to."""

import re
from collections import Counter
from collections.abc import Sequence

from school_actions.core.records.base import Difficulty
from school_actions.core.records.issue import Issue

LEVELS: tuple[Difficulty, ...] = ("easy", "medium", "hard", "blocker")
FAILURES_PER_LEVEL = 2

_READ = 20_000  # characters of an issue that are searched for signs
_SMALL = re.compile(r"(?i)\b(typos?|spelling|misspel\w+|docstrings?|readme|wording|broken link|rename|bump)\b")
_LARGE = re.compile(
    r"(?i)\b(race condition|deadlock|concurren|thread.safe|memory leak|intermittent|segfault|corrupt"
    r"|redesign|rewrite|architectur|migrat|backwards?.compatib|breaking change)"
)
_PATH = re.compile(r"(?<![\w./-])(?:[\w.-]+/)*[\w-]+\.(?:py|[cm]?[jt]sx?|rs|go|java|rb|c|h|cpp|cs)\b")
_STEP = re.compile(r"(?m)^[ \t]*[-*] \[ \]")
_CODE = re.compile(r"(?s)```.*?```")
_EASY_LABELS = ("good first issue", "easy", "trivial")
_WRAPPERS = ("src", "lib", "pkg", "packages", "apps", "crates", "internal", "cmd")
_TESTS = ("test", "tests", "spec", "__tests__")


def estimate(issue: Issue, failures: int = 0) -> Difficulty:
    """A label's word, or else a guess from the text; then one level up for every two failed attempts."""
    labelled = [rank for rank, level in enumerate(LEVELS) if issue.has_label(f"school:{level}")]
    first = max(labelled) if labelled else LEVELS.index(_guess(issue))
    return LEVELS[min(first + failures // FAILURES_PER_LEVEL, len(LEVELS) - 1)]


def _guess(issue: Issue) -> Difficulty:
    prose = _CODE.sub("", issue.text[:_READ])  # a long traceback makes a task easier, not harder
    signs = (
        min(2, len({word.casefold() for word in _LARGE.findall(prose)}))
        + (len(set(_PATH.findall(prose))) >= 4)
        + (len(_STEP.findall(prose)) >= 4)
        + (len(prose) > 3000)
    )
    if signs >= 2:
        return "hard"
    small = _SMALL.search(issue.title) or any(issue.has_label(label) for label in _EASY_LABELS)
    return "easy" if small and not signs else "medium"


def domain_of(issue: Issue, paths: Sequence[str] = ()) -> str:
    """The top folder that most of the paths are in, or of those that the issue names. Empty if there is none."""
    areas = Counter(area for path in paths or _PATH.findall(issue.text[:_READ]) if (area := _area(path)))
    return areas.most_common(1)[0][0] if areas else ""


def _area(path: str) -> str:
    folders = [part for part in path.split("/")[:-1] if part not in ("", ".", "..")]
    if not folders or folders[0] in _TESTS:
        return ""
    return "/".join(folders[: 2 if folders[0] in _WRAPPERS else 1])[:80]
