"""What was said about an issue, as far as a writer has vouched for it by starting the round."""

import functools
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from school_actions.core import visible
from school_actions.core.commands import SCOUT, SHIP, parse_command
from school_actions.core.records.issue import Issue
from school_actions.core.records.task import Task
from school_actions.core.text import clip, count, one_line
from school_actions.forge import shapes, timeline
from school_actions.forge.api import Api, Rejected
from school_actions.forge.github import api_of
from school_actions.forge.timeline import Comment
from school_actions.runtime import screenshots
from school_actions.runtime.school import School

_PEOPLE = 6  # whose permission is looked up, at one API call each
_LINKED = 3
_EACH, _ALL = 8000, 40_000  # characters


@dataclass
class Conversation:
    entries: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # what and why, with none of its text
    labels: list[str] = field(default_factory=list)  # of the linked issues
    images: list[bytes] = field(default_factory=list)
    closers: list[int] = field(default_factory=list)  # other open pull requests that close the issue

    @property
    def digest(self) -> str:
        return hashlib.sha256("".join(self.entries).encode()).hexdigest()[:16] if self.entries else ""

    def added_to(self, issue: Issue) -> Issue:
        """The issue with the conversation after its own text, which is how every model gets it."""
        parts = [_unposed(issue.body), *self.entries]
        if self.left_out:
            parts.append(f"--- Left out of the discussion: {'; '.join(self.left_out)}.")
        return issue.but(body="\n\n".join(parts))


def read(school: School, task: Task, issue: Issue) -> Conversation:
    """Read the comments of writers and of the issue's author up to the round's start, and the issues they name."""
    api = api_of(school.forge)
    if api is None or issue.number is None:
        return Conversation()
    try:
        own = timeline.read(api, issue.number)
        pull = task.published.pull if task.published else None
        comments = own.comments + (timeline.read(api, pull).comments if pull and pull != issue.number else [])
    except Rejected as error:
        return Conversation(left_out=[f"all comments, which GitHub did not let the school read ({error.status})"])
    labelled = [each.at for each in own.labellings if each.label in (SHIP, SCOUT) and each.by == task.asked_by]
    start = task.asked_at or max(labelled, default=task.created)
    found = Conversation(closers=[number for number in own.closers if number != pull])
    is_writer = functools.cache(school.forge.may_write)
    heard = _trusted(is_writer, issue, comments, start, found.left_out)
    sources = [issue.body, *(each.body for each in heard)]
    places = [f"issues/{issue.number}", *(f"issues/comments/{each.id}" for each in heard)]
    shown: dict[str, str] = {}
    for source, place in zip(sources, places, strict=True):
        shown |= dict.fromkeys(visible.images(source), f"{api.repo}/{place}")
    found.images = screenshots.download(api, shown)
    if missing := len(shown) - len(found.images):
        found.left_out.append(f"{count(missing, 'image')}: only the first few small uploads to GitHub are shown")
    said = [(each.at, f"--- Comment by {_who(each.author, issue)}:\n{_shown(each.body)}") for each in heard]
    for attempt in task.attempts:  # an answer means little without its question
        if attempt.outcome == "declined" and attempt.work and any(each.at > attempt.claim.started for each in heard):
            said.append((attempt.claim.started, f"--- An earlier attempt asked:\n{attempt.work.message}"))
    room = _ALL
    for _, entry in sorted(said, reverse=True):
        if (room := room - len(entry)) >= 0:
            found.entries.insert(0, entry)
    if unread := len(said) - len(found.entries):
        found.left_out.append(f"the oldest {count(unread, 'comment')}, for lack of room")
    _add_linked(api, is_writer, issue, sources, start, found)
    return found


def _trusted(
    is_writer: Callable[[str], bool], issue: Issue, comments: list[Comment], start: datetime, left_out: list[str]
) -> list[Comment]:
    spoken = [each for each in comments if each.body.strip() and not _is_command(each.body)]
    timely = [each for each in spoken if each.changed <= start]
    others = [each for each in timely if each.author != issue.author]
    likeliest = sorted(others, key=lambda each: (each.associated, each.at), reverse=True)
    asked = list(dict.fromkeys(each.author for each in likeliest))[:_PEOPLE]
    trusted = {issue.author, *filter(is_writer, asked)} - {""}
    heard = [each for each in timely if each.author in trusted]
    if strangers := len(timely) - len(heard):
        left_out.append(f"{count(strangers, 'comment')} by people not known to have write access, unless quoted")
    if late := len(spoken) - len(timely):
        left_out.append(f"{count(late, 'comment')} written or edited after the round was asked for")
    return heard


def _is_command(body: str) -> bool:
    """Whether the comment adds nothing: it is a bare command, or a `/fix`, whose text the round has already."""
    parsed = parse_command(body)
    return parsed is not None and (parsed[0] == "fix" or not parsed[1])


def _add_linked(
    api: Api, is_writer: Callable[[str], bool], issue: Issue, sources: list[str], start: datetime, found: Conversation
) -> None:
    text = "\n".join(part for source in sources for part in (visible.shown(source), *visible.links(source)))
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)  # GitHub links nothing in code, such as a stack's frame #1
    named = [int(number) for number in re.findall(rf"(?i){timeline.reference(api)}([1-9]\d{{0,8}})\b", prose)]
    numbers = [number for number in dict.fromkeys(named) if number != issue.number]
    for number in numbers[:_LINKED]:
        data = api.find(f"{api.repo}/issues/{number}", absent=(403, 404, 410))
        if data is None:
            continue
        linked = shapes.issue_of(data)
        unchanged = datetime.fromisoformat(data["updated_at"]) <= start
        if (linked.author and linked.author == issue.author and unchanged) or is_writer(linked.author):
            title = one_line(visible.as_shown(linked).title)
            found.entries.append(
                f"--- Linked #{number}, by {_who(linked.author, issue)}: {title}\n{_shown(linked.body)}"
            )
            found.labels += linked.labels
        else:
            found.left_out.append(f"the linked #{number}, whose text no writer has vouched for")
    if numbers[_LINKED:]:
        found.left_out.append(f"{count(len(numbers) - _LINKED, 'further linked issue')}")


def _who(login: str, issue: Issue) -> str:
    return f"{login}, who opened the issue" if login == issue.author else f"{login}, a maintainer"


def _shown(markdown: str) -> str:
    return _unposed(clip(visible.shown(markdown), _EACH))


def _unposed(text: str) -> str:
    """The text, with no line that could pose as the start of somebody else's comment."""
    return re.sub(r"(?m)^(?=--- (?:Comment by|Linked #|An earlier attempt))", "> ", text)
