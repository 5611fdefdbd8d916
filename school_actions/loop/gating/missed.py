"""Open pull requests that no wake-up brought to the gate: older than the school, or pushed with `[skip ci]`."""

import itertools
from dataclasses import dataclass, field
from datetime import datetime

from school_actions.core.prose.pull import REVIEW, VERIFY
from school_actions.forge import shapes, workflows
from school_actions.forge.base import CommitStatus
from school_actions.forge.github import GitHubForge
from school_actions.runtime.school import School

WORKFLOW = "school-gate.yml"
_LOOKED_AT = 100  # of those that changed last; each costs an API call
_AT_ONCE = 10  # gates that one cycle starts


@dataclass
class Missed:
    started: list[int] = field(default_factory=list)
    more: bool = False  # some are left for the next cycle
    newest: datetime | None = None  # when an open pull request last changed


def gate_missed(school: School, forge: GitHubForge) -> Missed:
    """Start the gate on each head that has no status. A stranger's fork waits for a maintainer."""
    missed, api = Missed(), forge.api
    if school.trees.read(school.policy, f".github/workflows/{WORKFLOW}") is None:
        return missed
    listed = api.pages(f"{api.repo}/pulls", state="open", sort="updated", direction="desc")
    for item in itertools.islice(listed, _LOOKED_AT):
        pull = shapes.pull_of(item)
        missed.newest = missed.newest or datetime.fromisoformat(item["updated_at"])
        if any(status.context.lower() == VERIFY for status in forge.statuses(pull.head)):
            continue
        if pull.fork and not forge.may_write(pull.author):
            said = f"Not gated yet. A maintainer can start that: Actions > school-gate > Run workflow, {pull.number}"
            forge.set_statuses(pull.head, [CommitStatus(context, "pending", said) for context in (VERIFY, REVIEW)])
        elif len(missed.started) == _AT_ONCE:
            missed.more = True
            break
        else:
            workflows.start(api, WORKFLOW, forge.default_branch(), pull=str(pull.number))
            missed.started.append(pull.number)
    return missed
