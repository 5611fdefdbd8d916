"""Events for school-gate.yml, and its jobs in this process against the fake GitHub, chained as the YAML chains them."""

import os

from school_actions.cli.output import Output
from school_actions.cli.steps import gate as gate_steps
from school_actions.cli.steps.step import JobStep
from school_actions.core.errors import SchoolError
from tests.support.jobs import Job

VERIFY, REVIEW = "school/verify", "school/review"
WRITES = {"contents": "write", "pull-requests": "read", "statuses": "write"}
PERMISSIONS = {
    "find": WRITES,
    "verify": {"contents": "read"},
    "review": {"contents": "read", "pull-requests": "read"},
    "post": WRITES,
}


def propose(hub, files, branch="change", **how):
    """Somebody pushes a branch and opens a pull request."""
    hub.push(branch, files)
    return hub.pulls[hub.open_pull(branch, **how)]


def woken(hub, pull, **changes):
    """The `workflow_run` event after the wake-up. As for a fork on GitHub, it lists no pull request."""
    run = {
        "event": "pull_request",
        "conclusion": "success",
        "head_sha": pull.head,
        "head_branch": pull.branch,
        "head_repository": hub.pull_json(pull)["head"]["repo"],
        "pull_requests": [],
    }
    return hub.event(by=pull.author, action="completed", workflow_run=run | changes)


def enqueue(hub, pull):
    """The merge queue's commit for a pull request whose base has not moved, and the event after its wake-up."""
    base = hub.tip(pull.base)
    head = hub.git("commit-tree", f"{pull.head}^{{tree}}", "-p", base, "-m", f"Merge #{pull.number}")
    branch = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{base}"
    hub.git("update-ref", f"refs/heads/{branch}", head)
    repository = hub.repository_json()
    return head, woken(hub, pull, event="merge_group", head_sha=head, head_branch=branch, head_repository=repository)


def states(hub, commit):
    return tuple(hub.statuses(commit).get(context) for context in (VERIFY, REVIEW))


def words(hub, commit, context=VERIFY):
    return [each["description"] for each in hub.all_statuses if (each["sha"], each["context"]) == (commit, context)][-1]


class GateRun:
    """One run. `keys` reach the review job alone. Each job has a fresh shallow checkout and its own permissions."""

    def __init__(self, hub, event, keys=None, **inputs):
        self.hub, self.event, self.keys, self.inputs = hub, event, keys or {}, inputs
        self.id, self.attempt = next(hub.ids), 1
        self.outputs, self.codes, self.jobs, self.errors = {}, {}, {}, []

    def part(self, part):
        name = next((name for name in ("workflow_run", "merge_group") if name in self.event), "workflow_dispatch")
        job = self.jobs[part] = Job(self.hub, name, self.event, run=self.id, attempt=self.attempt)
        (job.folder / "output").write_text("")
        given = self.inputs | self.outputs | {"part": part, "review_job": "ran" if "review" in self.jobs else "skipped"}
        environ = os.environ | job.env | {f"SCHOOL_INPUT_{key.upper()}": str(value) for key, value in given.items()}
        environ |= {"GITHUB_TOKEN": self.hub.token(PERMISSIONS[part]), **(self.keys if part == "review" else {})}
        try:
            self.codes[part] = gate_steps.gate(JobStep.begin(job.checkout, environ, Output(as_json=False)))
        except SchoolError as error:
            self.codes[part] = error.exit_code
            self.errors.append(str(error))
        self.outputs |= job.outputs
        return self

    def rest(self):
        if self.outputs.get("verify"):
            self.part("verify")
            if self.outputs["judge"] == "true" and self.codes["verify"] == 0:
                self.part("review")
        return self.part("post") if self.outputs.get("ticket") or self.codes["find"] else self

    def whole(self):
        return self.part("find").rest()
