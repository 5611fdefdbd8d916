"""An issue as the maintainer who labelled it saw it: without what GitHub's page leaves out."""

import re

from school_actions.core.records.issue import Issue

_TAG_CHARACTERS = re.compile("[\U000e0000-\U000e007f]")  # a copy of ASCII that no font draws
_OPENING = re.compile(r"^ {0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,})|(?P<ticks>`+)|<!--", re.MULTILINE)


def as_shown(issue: Issue) -> Issue:
    """Only for text that a person read as rendered Markdown. Whoever runs an issue file has its source."""
    return issue.but(title=_TAG_CHARACTERS.sub("", issue.title), body=_uncommented(_TAG_CHARACTERS.sub("", issue.body)))


def _uncommented(text: str) -> str:
    """A comment in a code block or span is shown, and may be what the issue is about."""
    kept, done, at = [], 0, 0
    while found := _OPENING.search(text, at):
        at = found.end()
        if fence := found["fence"]:
            closing = re.compile(rf"\n {{0,3}}{fence[0]}{{{len(fence)},}}+[ \t]*+$", re.MULTILINE).search(text, at)
            at = closing.end() if closing else len(text)
        elif ticks := found["ticks"]:
            closing = re.compile(rf"[^\n]{{0,500}}?(?<!`){ticks}(?!`)").match(text, at)
            at = closing.end() if closing else at
        else:
            end = text.find("-->", at - 2)
            if end < 0 and text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip():
                continue  # in the middle of a line and never closed, so it is shown as it stands
            kept.append(text[done : found.start()])
            done = at = len(text) if end < 0 else end + 3
    return "".join(kept) + text[done:]
