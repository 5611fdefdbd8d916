"""Putting a commit on a branch at GitHub with a lease: by git, or through the API where it must be signed."""

from urllib.parse import quote

from school_actions.core.text import lenient, one_line
from school_actions.forge import lease
from school_actions.forge.api import TRIES, Api, Rejected
from school_actions.forge.base import ForgeError, Proposal, Refused, WorkflowsRefused
from school_actions.forge.signing import signed_commit
from school_actions.host.git import GitError

_MOVE = "mutation($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }"
_REFUSALS = (
    ("Authentication failed", "The token is wrong or has expired. Replace it."),
    ("could not read Username", "The token is wrong or has expired. Replace it."),
    ("returned error: 403", "The token needs `contents: write`."),
    ("declined", "A rule of the repository forbids it. Let the school push to its own branches."),
)


def push(api: Api, proposal: Proposal) -> str:
    """Push the proposal and return the branch's head. Each try reads the branch first, in case a reply was lost."""
    ref, commit, cause = lease.ref_of(proposal), None, ""
    for tried in range(TRIES):
        if tried:
            api.back_off(tried)
        try:
            tip = proposal.source.remote_tip(api.address.remote, proposal.branch)
            if tip and _holds(api, proposal, tip):
                return tip
            if not proposal.signed:
                _by_git(api, proposal, ref, tip)
                return proposal.commit
            commit = commit or signed_commit(api, proposal)
            _by_api(api, proposal, ref, tip, commit)
            return commit
        except GitError as error:
            cause = str(error)
            if "to create or update workflow" in cause:
                advice = "Tokens of Actions may not write workflow files: a person must apply the patch."
                raise WorkflowsRefused(f"GitHub refused the branch {proposal.branch} ({cause}). {advice}") from error
            if remedy := next((remedy for sign, remedy in _REFUSALS if sign in cause), None):
                raise Refused(f"GitHub refused the branch {proposal.branch} ({cause}). {remedy}") from error
    raise ForgeError(f"The branch {proposal.branch} could not be pushed in {TRIES} tries ({cause}).")


def _holds(api: Api, proposal: Proposal, tip: str) -> bool:
    """Whether the branch has this work already. Raises if it has something else that is not ours."""
    if not proposal.signed and tip in (proposal.commit, proposal.lease):
        return tip == proposal.commit
    there = api.get(f"{api.repo}/git/commits/{tip}")
    content = (there["tree"]["sha"], *(parent["sha"] for parent in there["parents"]))
    if content == lease.content(proposal.source, proposal.commit):
        return not proposal.signed or bool(there["verification"]["verified"])
    if tip != proposal.lease:
        raise lease.moved(proposal, tip)
    return False


def _by_git(api: Api, proposal: Proposal, ref: str, tip: str | None) -> None:
    remote = api.address.remote
    done = proposal.source.reaching(remote).attempt(
        "push", "--quiet", "--no-verify", f"--force-with-lease={ref}:{tip or ''}",
        "--", remote.url, f"{proposal.commit}:{ref}",
    )  # fmt: skip
    if done.returncode:
        raise GitError(one_line(lenient(done.stderr), 800))


def _by_api(api: Api, proposal: Proposal, ref: str, tip: str | None, commit: str) -> None:
    try:
        if tip is None:
            api.write("POST", f"{api.repo}/git/refs", {"ref": ref, "sha": commit})
        elif tip in lease.content(proposal.source, proposal.commit)[1:]:
            api.write("PATCH", f"{api.repo}/git/{quote(ref)}", {"sha": commit, "force": False})
        else:  # REST cannot force a ref on the condition that nobody has moved it
            update = {"name": ref, "beforeOid": tip, "afterOid": commit, "force": True}
            api.graphql(_MOVE, input={"repositoryId": api.get(api.repo)["node_id"], "refUpdates": [update]})
    except Rejected as error:
        if proposal.source.remote_tip(api.address.remote, proposal.branch) == tip:
            raise
        raise GitError("the branch moved meanwhile") from error
