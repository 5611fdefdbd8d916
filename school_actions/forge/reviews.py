"""People's reviews of a pull request: reading them, answering their threads, and asking for one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from school_actions.forge.api import Api
from school_actions.forge.comments import MARKER, marker
from school_actions.forge.shapes import Json, fit_body, is_bot, login_of, text_of


@dataclass(frozen=True)
class PullReview:
    id: int
    author: str
    state: str  # APPROVED, CHANGES_REQUESTED or COMMENTED
    body: str
    at: datetime


@dataclass(frozen=True)
class InlineComment:
    id: int
    review: int | None
    thread: int  # the id of its thread's first comment
    author: str
    body: str
    path: str
    line: int | None
    advice: str  # the school's own comment that opened the thread, if it did


def submitted(api: Api, number: int) -> list[PullReview]:
    """People's reviews that stand, oldest first. A lone inline comment comes with an empty review."""
    found = []
    for item in api.pages(f"{api.repo}/pulls/{number}/reviews"):
        body = text_of(item, "body").strip()
        if item["state"] not in ("PENDING", "DISMISSED") and not is_bot(item["user"]) and not body.startswith(MARKER):
            at = datetime.fromisoformat(item["submitted_at"])
            found.append(PullReview(item["id"], login_of(item["user"]), item["state"], body, at))
    return found


def inline(api: Api, number: int) -> list[InlineComment]:
    """People's comments on lines of the diff, oldest first."""
    listed = _comments(api, number)
    ours = {item["id"]: text_of(item, "body") for item in listed if text_of(item, "body").startswith(MARKER)}
    by_bots = {item["id"] for item in listed if is_bot(item["user"])}
    found = []
    for item in listed:
        if item["id"] in ours or item["id"] in by_bots:
            continue
        thread = item.get("in_reply_to_id") or item["id"]
        comment = InlineComment(
            id=item["id"],
            review=item["pull_request_review_id"],
            thread=thread,
            author=login_of(item["user"]),
            body=text_of(item, "body").strip(),
            path=item["path"],
            line=item.get("line") or item.get("original_line"),
            advice=ours.get(thread, "").partition("\n")[2] if thread in by_bots else "",
        )
        found.append(comment)
    return found


def unanswered(api: Api, number: int, threads: Sequence[int], commit: str) -> dict[int, str]:
    """The path of each of these threads that still exists and has no answer for the commit."""
    listed = _comments(api, number)
    answered = {item.get("in_reply_to_id") for item in listed if text_of(item, "body").startswith(_key(commit))}
    return {item["id"]: item["path"] for item in listed if item["id"] in threads and item["id"] not in answered}


def answer(api: Api, number: int, commit: str, answers: Mapping[int, str]) -> None:
    for thread, text in answers.items():

        def posted(thread: int = thread) -> bool:
            return not unanswered(api, number, [thread], commit)

        body = {"body": fit_body(f"{_key(commit)}\n{text}")}
        api.write("POST", f"{api.repo}/pulls/{number}/comments/{thread}/replies", body, posted)


def request(api: Api, number: int, reviewers: Sequence[str]) -> None:
    """Ask users, and teams written as `owner/team`, for a review."""
    names = [name.strip().lstrip("@") for name in reviewers]
    wanted = {
        "reviewers": [name for name in names if "/" not in name],
        "team_reviewers": [name.partition("/")[2] for name in names if "/" in name],
    }
    api.write("POST", f"{api.repo}/pulls/{number}/requested_reviewers", wanted)


def _key(commit: str) -> str:
    return marker(f"answer:{commit}")


def _comments(api: Api, number: int) -> list[Json]:
    return list(api.pages(f"{api.repo}/pulls/{number}/comments"))
