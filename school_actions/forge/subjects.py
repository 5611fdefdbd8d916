"""Which commit a run of the gate is about. A wake-up is only a hint: all that it says is checked with GitHub."""

import re
from dataclasses import dataclass

from school_actions.core.errors import InputError
from school_actions.forge import shapes
from school_actions.forge.base import Pull
from school_actions.forge.events import Event
from school_actions.forge.github import GitHubForge
from school_actions.forge.shapes import Json

_QUEUED = re.compile(r"(?:refs/heads/)?(?P<branch>gh-readonly-queue/.+/pr-(?P<number>\d+)-[0-9a-f]+)")


@dataclass(frozen=True)
class Subject:
    head: str  # the commit that gets the statuses
    pull: Pull
    twins: tuple[Pull, ...] = ()  # every open pull request with this head; they share its statuses
    queued: bool = False  # `head` is the merge queue's, not the pull request's
    vouched: bool = False  # a maintainer named this very commit


def locate(forge: GitHubForge, event: Event, number: str, commit: str) -> Subject | None:
    """None if there is nothing to gate, as when a newer push has replaced the commit."""
    try:
        if number:
            return _named(forge, event, number, commit)
        if event.name == "workflow_run":
            return _woken(forge, event.payload["workflow_run"])
        if event.name == "merge_group":
            return _queued(forge, event.payload["merge_group"]["head_ref"], event.payload["merge_group"]["head_sha"])
        if event.name == "pull_request":
            said = event.payload["pull_request"]
            return _open_at(forge, said["head"]["sha"], [forge.pull(int(said["number"]))])
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"The {event.name} event is not as GitHub sends it ({type(error).__name__}: {error}). "
            "Dispatch the workflow with the input `pull` instead."
        ) from error
    raise InputError(f"The event {event.name} names no pull request. Give its number as the input `pull`.")


def _named(forge: GitHubForge, event: Event, number: str, commit: str) -> Subject | None:
    found = re.fullmatch(r"#?([0-9]{1,9})", number)
    data = forge.api.find(f"{forge.api.repo}/pulls/{int(found[1])}") if found else None
    if data is None or data["state"] != "open":
        raise InputError(f"{number[:40]!r} is not the number of an open pull request. Check the input `pull`.")
    pull = shapes.pull_of(data)
    # All of it, since an author can make a second commit whose id starts like the one that was read.
    if commit and commit.lower() != pull.head:
        raise InputError(
            f"`commit` is not the full id of the head of #{pull.number}, which may have moved. "
            "Read the head, then dispatch again with its id."
        )
    if commit and not forge.may_write(shapes.login_of(event.payload.get("sender"))):
        raise InputError("Only a person with write access can vouch for a commit. Leave `commit` empty.")
    return _open_at(forge, pull.head, [pull], vouched=bool(commit))


def _woken(forge: GitHubForge, run: Json) -> Subject | None:
    if run["conclusion"] in ("action_required", "skipped"):  # the first: no maintainer has let this author run code
        return None
    if run["event"] == "merge_group":
        return _queued(forge, run["head_branch"], run["head_sha"])
    if run["event"] != "pull_request" or not run["head_repository"]:
        return None
    owner = run["head_repository"]["full_name"].split("/")[0]
    listed = forge.api.pages(f"{forge.api.repo}/pulls", state="open", head=f"{owner}:{run['head_branch']}")
    return _open_at(forge, run["head_sha"], [shapes.pull_of(item) for item in listed])


def _open_at(forge: GitHubForge, head: str, known: list[Pull], vouched: bool = False) -> Subject | None:
    """Where pull requests share a commit, the one into the default branch decides its statuses."""
    pulls = {pull.number: pull for pull in (*known, *forge.recent_pulls())}.values()
    twins = tuple(pull for pull in pulls if (pull.state, pull.head) == ("open", head))
    if not twins:
        return None
    pull = min(twins, key=lambda twin: (twin.base_branch != forge.default_branch(), twin.fork, twin.number))
    return Subject(head, pull, twins, vouched=vouched)


def _queued(forge: GitHubForge, ref: str, head: str) -> Subject | None:
    if (found := _QUEUED.fullmatch(ref)) is None:
        raise ValueError(f"{ref!r} is no branch of the merge queue")
    pull = forge.pull(int(found["number"]))
    return Subject(head, pull, (pull,), queued=True) if pull.state == "open" else None
