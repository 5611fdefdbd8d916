"""What an issue says about where to look: words, names, paths and stack frames."""

import math
import re
from dataclasses import dataclass

from school_actions.core.records.issue import Issue
from school_actions.core.text import clip
from school_actions.memory import words

_READ = 60_000  # characters: the start and the end of a pasted log say all that its middle does
_TERMS = 600
_TITLE_WEIGHT = 2.0
_COMMENT = re.compile(r"<!--(?:(?!<!--).){0,2000}?-->", re.DOTALL)  # an issue template's instructions
_PATH = r"(?<![\w./\\@-])[\w./\\@-]{1,300}\.[A-Za-z]\w{0,7}\b"
_PYTHON_FRAME = re.compile(
    rf'File "(?P<path>[^"\n]{{1,300}})", line (?P<line>\d{{1,7}})(?:, in (?P<name>\w+))?'
    rf"|(?P<bare>{_PATH})(?::(?P<at>\d{{1,7}}):?)? in (?P<called>\w+)(?=\(|[ \t]*$)",
    re.MULTILINE,
)
_PLACE = re.compile(rf"(?P<path>{_PATH})(?:(?::|#L|, line |\()(?P<line>\d{{1,7}}))?")
_STACK_LINE = re.compile(r"\s*at |\t|.*panicked at ")  # these print the innermost frame first
_NAME = re.compile(r"(?<!\w)[^\W\d]\w{0,99}(?:(?:\.|::|#)[^\W\d]\w{0,99}){0,12}")
_QUOTED = re.compile(r"`([^`\n]{1,200})`")
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_CODE_LIKE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]|[a-z]\d")


@dataclass(frozen=True)
class Place:
    """A path as the issue writes it, which may be another machine's."""

    path: str
    line: int | None = None
    name: str | None = None  # the function, in a stack frame
    frame: bool = False


@dataclass(frozen=True)
class Clues:
    terms: dict[str, float]
    title: dict[str, float]
    names: dict[str, float]  # identifiers, by how surely each is meant as code
    title_names: frozenset[str]
    chains: list[tuple[str, ...]]  # `a.b.c` and `a::b`, split
    places: list[Place]  # frames come innermost first
    title_places: list[Place]
    wording: list[bytes]  # the words in order, for finding quoted messages


def read(issue: Issue) -> Clues:
    title = issue.title[:1000]
    body = _COMMENT.sub(" ", clip(issue.body, _READ).replace("\r\n", "\n"))
    text = f"{title}\n{body}"
    heading = dict.fromkeys(words.terms(title), 1.0)
    weights = {t: 1 + math.log(times) + _TITLE_WEIGHT * (t in heading) for t, times in words.terms(text).items()}
    chains = dict.fromkeys(tuple(re.split(r"\.|::|#", found)) for found in _NAME.findall(text))
    return Clues(
        terms=dict(sorted(weights.items(), key=lambda item: -item[1])[:_TERMS]),
        title=heading,
        names=_names(text),
        title_names=frozenset(re.findall(r"\w+", title)),
        chains=[chain for chain in chains if len(chain) > 1][:_TERMS],
        places=_places(text),
        title_places=_places(title),
        wording=words.split(words.encode(text.lower())),
    )


def _names(text: str) -> dict[str, float]:
    quoted = set(re.findall(r"\w+", " ".join(_QUOTED.findall(_FENCED.sub(" ", text)))))
    found: dict[str, float] = {}
    for match in _NAME.finditer(text):
        chain = re.split(r"\.|::|#", match[0])
        used = len(chain) > 1 or text[match.end() : match.end() + 1] == "("
        for name in chain:
            if name in quoted or used or _CODE_LIKE.search(name):
                found[name] = 1.0
            elif len(name) > 2 and name.lower() not in words.STOP:
                found.setdefault(name, 0.5 if name[0].isupper() else 0.25)
    return found


def _places(text: str) -> list[Place]:
    found = []
    for match in reversed(list(_PYTHON_FRAME.finditer(text))):
        line = match["line"] or match["at"]
        path, name = match["path"] or match["bare"], match["name"] or match["called"]
        found.append(Place(path.replace("\\", "/"), int(line) if line else None, name, frame=True))
    for row in _PYTHON_FRAME.sub(" ", text).splitlines():
        stack = bool(_STACK_LINE.match(row))
        for match in _PLACE.finditer(row):
            line = int(match["line"]) if match["line"] else None
            found.append(Place(match["path"].replace("\\", "/"), line, frame=stack and line is not None))
    return list(dict.fromkeys(found))[:_TERMS]
