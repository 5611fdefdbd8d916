"""What was said and done on an issue or a pull request, in one listing."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from school_actions.forge.api import Api
from school_actions.forge.shapes import Json, is_bot, login_of, text_of


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    at: datetime
    changed: datetime
    associated: bool  # GitHub shows a badge. That is no permission, but says whose to look up first


@dataclass(frozen=True)
class Labelling:
    label: str
    by: str
    at: datetime


@dataclass
class Timeline:
    comments: list[Comment] = field(default_factory=list)  # people's, oldest first
    labellings: list[Labelling] = field(default_factory=list)
    closers: list[int] = field(default_factory=list)  # the open pull requests that say that they close it


def read(api: Api, number: int) -> Timeline:
    timeline = Timeline()
    for item in api.pages(f"{api.repo}/issues/{number}/timeline"):
        if item.get("event") == "commented" and not is_bot(item["user"]):
            at, changed = (datetime.fromisoformat(item[key]) for key in ("created_at", "updated_at"))
            associated = item.get("author_association") in ("OWNER", "MEMBER", "COLLABORATOR")
            author, body = login_of(item["user"]), text_of(item, "body")
            timeline.comments.append(Comment(item["id"], author, body, at, changed, associated))
        elif item.get("event") == "labeled":
            at = datetime.fromisoformat(item["created_at"])
            timeline.labellings.append(Labelling(item["label"]["name"].casefold(), login_of(item["actor"]), at))
        elif item.get("event") == "cross-referenced" and _closes(api, item["source"].get("issue") or {}, number):
            timeline.closers.append(item["source"]["issue"]["number"])
    return timeline


def reference(api: Api) -> str:
    """A pattern for what stands before the number, where text names an issue of this repository."""
    name, server = re.escape(api.address.repository), re.escape(api.address.server)
    return rf"(?<![\w/&])(?:(?:{name})?#|GH-|{server}/{name}/issues/)"


def _closes(api: Api, source: Json, number: int) -> bool:
    here = f"{api.address.server}/{api.address.repository}/".casefold()
    if (
        not source.get("pull_request")
        or source["state"] != "open"
        or not source["html_url"].casefold().startswith(here)
    ):
        return False
    keyword = rf"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+{reference(api)}{number}\b"
    return re.search(keyword, text_of(source, "body")) is not None
