"""A commit's subject and a pull request's title: what changed, in the form that the repository's history uses."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from school_actions.core.records.issue import Issue
from school_actions.core.text import defuse, one_line

_WIDTH = 100
_TYPES = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert"
_CONVENTIONAL = re.compile(rf"(?i)({_TYPES})(?:\(([^()]+)\))?!?: +(?=\S)")
# The ways in which a history names the part that a commit touches.
_AREAS = {"{}: ": re.compile(r"([\w./-]+): +(?=\S)"), "[{}] ": re.compile(r"\[([\w./ -]+)\]:? +(?=\S)")}
_ISSUE_TAG = re.compile(r"(?i)(?:\[(?:bug|feature|request)[\w ]*\]:?|(?:bug|feature)(?: report| request)?:) *")
_NOT_A_STYLE = re.compile(r'Merge |Revert "')
_ADDS = re.compile(r"(?i)(?:add|allow|support|implement|introduce|enable|expose)(?:s|ed)? ")
_VERBS = "fix|remove|rename|make|use|update|drop|handle|avoid|replace|move|document|stop|address|work"
_CHANGES = re.compile(rf"(?i)(?:{_VERBS}) ")
_CLAIM = re.compile(r"(?i)\btests? (?:now )?pass|\bverified\b|^(?:I|we|all|everything|it)\b|\bthe (?:issue|bug|task)$")
_SERVICES = r"ci|actions|azp|azure[ -]?pipelines|travis(?:[ -]?ci)?|appveyor|cirrus|netlify|vercel|pre-commit\.ci"
_SKIP_CI = re.compile(rf"(?i)\[((?:skip|no)[ _-]+(?:{_SERVICES})|(?:{_SERVICES})[ _-]+skip)\]")


def keeping_ci(text: str) -> str:
    """The text without a directive that switches CI off. A squash merge copies title and body into a commit."""
    text = _SKIP_CI.sub(r"(\1)", text).replace("***NO_CI***", "NO_CI")
    return re.sub(r"(?im)^skip-checks(?=:)", "skip checks", text)


def subject(said: str, issue: Issue, history: Sequence[str], paths: Sequence[str], chore: bool = False) -> str:
    """`said` is the student's last line. Where that is no summary, the issue's title stands in."""
    summary = _summary(said)
    text = summary or _from_issue(issue)
    given = _CONVENTIONAL.match(text)
    text = text[given.end() :] if given else text
    kind = given[1].lower() if given else "chore" if chore else "feat" if _ADDS.match(text) else "fix"
    usual = [line for line in history if line and not _NOT_A_STYLE.match(line)]
    prefix, rests = _prefix(usual, kind, paths)
    if given and not summary and kind == "fix" and not prefix.startswith(("fix:", "fix(")):
        text = f"Fix {text[:1].lower()}{text[1:]}" if prefix else f"Fix: {text}"  # a symptom alone is no change
    lower = _mostly([rest[0].islower() for rest in rests if rest[0].isalpha()])
    if re.match(r"[A-Za-z][a-z]*:? ", text):  # a name from the code keeps its case
        text = (text[0].lower() if lower else text[0].upper()) + text[1:]
    stop = "." if _mostly([rest.endswith(".") for rest in rests]) else ""
    return keeping_ci(defuse(one_line(prefix + text, _WIDTH))) + stop


def _summary(said: str) -> str | None:
    first = re.split(r"(?<=\w\w)\. |\n", said.strip(), maxsplit=1)[0].strip().rstrip(".")
    return first if len(first.split()) >= 3 and len(first) <= _WIDTH and not _CLAIM.search(first) else None


def _from_issue(issue: Issue) -> str:
    title = one_line(issue.title).rstrip(".")
    tag = _ISSUE_TAG.match(title)
    title = title[tag.end() :] or title if tag else title
    if _CONVENTIONAL.match(title) or _ADDS.match(title) or _CHANGES.match(title):
        return title
    wish = re.search(r"(?i)feature|enhancement", " ".join([tag[0] if tag else "", *issue.labels]))
    return f"Add {title}" if wish else f"Fix: {title}"


def _prefix(history: Sequence[str], kind: str, paths: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The prefix that most of the history would give this change, and the history's subjects without theirs."""
    typed = [found for line in history if (found := _CONVENTIONAL.match(line))]
    if 2 * len(typed) > len(history):
        scopes = [found[2] for found in typed if found[2]]
        scope = _area(scopes, paths, invent=len(scopes) == len(typed))
        return f"{kind}({scope}): " if scope else f"{kind}: ", [found.string[found.end() :] for found in typed]
    for form, pattern in _AREAS.items():
        named = [found for line in history if (found := pattern.match(line))]
        if 2 * len(named) > len(history) and (area := _area([found[1] for found in named], paths, invent=True)):
            return form.format(area), [found.string[found.end() :] for found in named]
    return "", history


def _area(known: Sequence[str], paths: Sequence[str], invent: bool) -> str | None:
    """The history's name for the part that the paths are in. With `invent`, else the first path's folder."""
    for path in paths:
        stem = posixpath.splitext(path)[0]
        fitting = [area for area in Counter(known) if f"/{area.lower()}/" in f"/{stem.lower()}/"]
        if fitting:
            return max(fitting, key=len)
    if not (invent and paths):
        return None
    return posixpath.basename(posixpath.dirname(paths[0])) or posixpath.splitext(paths[0])[0]


def _mostly(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)
