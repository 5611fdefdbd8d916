"""GitHub's JSON, from replies and from events, as our own records; and our text, cut to what GitHub accepts."""

import unicodedata
from collections.abc import Mapping
from typing import Any

from school_actions.core.records.issue import Issue
from school_actions.core.text import one_line
from school_actions.forge.base import CommitStatus, Pull

Json = Mapping[str, Any]
_BODY_BYTES = 60_000  # GitHub refuses more than 65,536 characters
_CUT = "\n\n_The rest is too long for GitHub._"


def login_of(user: Json | None) -> str:
    """A deleted account is null."""
    return str(user["login"]) if user else ""


def is_bot(user: Json | None) -> bool:
    return user is not None and (user.get("type") == "Bot" or login_of(user).endswith("[bot]"))


def labels_of(data: Json) -> list[str]:
    return [label if isinstance(label, str) else label["name"] for label in data.get("labels") or ()]


def text_of(data: Json, key: str) -> str:
    """Null is empty text. The web form sends CRLF, and JSON can hold half of a surrogate pair."""
    return str(data.get(key) or "").replace("\r\n", "\n").encode(errors="replace").decode()


def issue_of(data: Json) -> Issue:
    return Issue(
        title=text_of(data, "title"),
        body=text_of(data, "body"),
        labels=labels_of(data),
        source="github",
        number=data["number"],
        open=data.get("state", "open") == "open",
        author=login_of(data.get("user")),
    )


def as_issue(pull: Pull) -> Issue:
    """What a pull request says that it does, for work that has no issue."""
    facts = Issue(title=pull.title, body=pull.body, labels=list(pull.labels), source="github", number=pull.number)
    return facts.but(open=pull.state == "open", author=pull.author)


def pull_of(data: Json) -> Pull:
    head, base = data["head"], data["base"]
    owner = base["repo"]["full_name"].partition("/")[0]
    teams = [f"{owner}/{team['slug']}" for team in data.get("requested_teams") or ()]
    merged = bool(data.get("merged_at"))
    return Pull(
        number=data["number"],
        url=data["html_url"],
        title=text_of(data, "title"),
        body=text_of(data, "body"),
        state="merged" if merged else "open" if data["state"] == "open" else "closed",
        draft=bool(data.get("draft")),
        author=login_of(data.get("user")),
        author_is_bot=is_bot(data.get("user")),
        labels=tuple(labels_of(data)),
        head=head["sha"],
        head_branch=head["ref"],
        fork=not head.get("repo") or head["repo"]["id"] != base["repo"]["id"],  # null: the fork was deleted
        base_branch=base["ref"],
        merge_commit=data.get("merge_commit_sha") if merged else None,  # until then it names a trial merge
        reviewers=(*map(login_of, data.get("requested_reviewers") or ()), *teams),
    )


def fit_status(status: CommitStatus) -> CommitStatus:
    """GitHub refuses a description of over 140 characters, or with most emoji."""
    plain = unicodedata.normalize("NFKD", status.description.replace("\u2014", "-").replace("\u2013", "-"))
    return CommitStatus(status.context, status.state, one_line(plain.encode("ascii", "ignore").decode(), 140))


def fit_body(text: str) -> str:
    """Keep the start, where the marker is, and close a code block that the cut left open."""
    data = text.encode(errors="replace")
    if len(data) <= _BODY_BYTES:
        return data.decode()
    kept, fence = data[: _BODY_BYTES - 200].decode(errors="ignore"), ""
    for line in kept.splitlines():
        ticks = line[: len(line) - len(line.lstrip("`"))]
        if not fence and len(ticks) >= 3:
            fence = ticks
        elif fence and line.rstrip() == ticks and len(ticks) >= len(fence):
            fence = ""
    return kept + (f"\n{fence[:100]}" if fence else "") + _CUT
