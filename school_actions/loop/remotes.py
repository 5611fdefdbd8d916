"""The remotes on which a clone's school lives, for the commands that a person runs in the clone."""

import contextlib

from school_actions.forge.choose import address_from
from school_actions.host.git import GitError, Remote
from school_actions.runtime.school import School
from school_actions.state.branch import BRANCH

_CALLS = r"school-core/loop|/school-loop\.yml@|/actions/admit@"  # this release, or one under any other name


def state_remotes(school: School, *, ask: bool = False) -> dict[str, Remote]:
    """The remotes that have a state branch, and `origin` if this repository's workflows will make one there.

    With `ask`, or with a token, an `origin` that shows no sign of a school is asked too.
    """
    user = school.user
    names = set(school.state.tracking())
    # In a job or a codespace GITHUB_REPOSITORY is always set, and need not be about this repository.
    address = address_from(school.environ if ask else {**school.environ, "GITHUB_REPOSITORY": ""}, user)
    origin = address.remote if address else Remote("origin")
    if "origin" not in names and (address or user.maybe("remote", "get-url", "origin")):
        calls_us = user.maybe("grep", "-qE", _CALLS, school.policy, "--", ".github/workflows") is not None
        with contextlib.suppress(GitError):  # with no sign that the school lives there, it is not missed
            if calls_us or ((ask or address) and user.remote_tip(origin, BRANCH, seconds=20)):
                names.add("origin")
    return {name: origin if name == "origin" else Remote(name) for name in sorted(names)}


def catch_up(school: School) -> list[str]:
    """Fetch the state from each remote. Returns what a person must know before trusting what they are shown."""
    missed = school.state.refresh(state_remotes(school))
    warnings = [f"{name} was not reached, so its state is shown as last fetched." for name in missed]
    return warnings + [
        f"This is the clone's own school, which local runs made. The one on {name} has gone on apart from it: "
        "see that in a fresh clone, or on the board."
        for name in school.state.apart()
    ]
