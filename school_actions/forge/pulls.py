"""Opening a branch's one pull request, and keeping it up to date."""

import re

from school_actions.core.text import one_line
from school_actions.forge.api import Api, Rejected
from school_actions.forge.base import PullsForbidden
from school_actions.forge.shapes import Json, fit_body, text_of

SETTING = (
    'Turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General '
    "(for the organisation too, if it has one)."
)
_BEGIN, _END = "<!-- school:begin -->", "<!-- school:end -->"
_OWN_PART = re.compile(f"{_BEGIN}.*{_END}", re.DOTALL)
_READY = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
_DRAFT = "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }"


def own_part(text: str) -> str:
    """Mark the part of a body that later rounds replace. What people write or tick around it stays."""
    return f"{_BEGIN}\n\n{text}\n\n{_END}"


def propose(api: Api, branch: str, base: str, title: str, body: str, draft: bool, head: str) -> Json:
    wanted = {"title": one_line(title, 250) or branch, "body": fit_body(body)}
    pull = _standing(api, branch, head)
    pull = pull or _create(api, branch, {**wanted, "head": branch, "base": base, "draft": draft})
    if pull["state"] != "open":
        return pull
    # The base is left alone: if it differs, a person chose it. So is the title, where our part can be told apart.
    now = text_of(pull, "body")
    if (old := _OWN_PART.search(now)) and (new := _OWN_PART.search(body)):
        wanted = {"body": fit_body(now[: old.start()] + new[0] + now[old.end() :])}
    if any(text_of(pull, key).strip() != value.strip() for key, value in wanted.items()):
        pull = api.write("PATCH", f"{api.repo}/pulls/{pull['number']}", wanted)
    return set_draft(api, pull, draft)


def set_draft(api: Api, pull: Json, draft: bool) -> Json:
    if bool(pull.get("draft")) == draft:
        return pull
    try:
        api.graphql(_DRAFT if draft else _READY, id=pull["node_id"])
    except Rejected as error:
        if not _no_drafts(error):
            raise
        return pull
    return {**pull, "draft": draft}


def _standing(api: Api, branch: str, head: str = "") -> Json | None:
    """The branch's open pull request, or else one that was answered at this very commit."""
    owner = api.address.repository.split("/")[0]
    listed: list[Json] = api.get(f"{api.repo}/pulls", state="all", head=f"{owner}:{branch}")
    own = sorted((pull for pull in listed if pull["head"]["ref"] == branch), key=lambda pull: pull["state"] != "open")
    return next((pull for pull in own if pull["state"] == "open" or pull["head"]["sha"] == head), None)


def _create(api: Api, branch: str, request: Json) -> Json:
    try:
        made: Json = api.write("POST", f"{api.repo}/pulls", request, lambda: _standing(api, branch))
    except Rejected as error:
        if "not permitted to create or approve" in error.said:
            raise PullsForbidden(f"This repository does not let Actions open pull requests. {SETTING}") from error
        if request["draft"] and _no_drafts(error):
            return _create(api, branch, {**request, "draft": False})
        if "already exists" in error.said and (raced := _standing(api, branch)):
            return raced
        raise
    return made


def _no_drafts(error: Rejected) -> bool:
    """Some plans have no drafts in private repositories. The pending status still says that the work is unproven."""
    return "draft pull requests are not supported" in error.said.lower()
