"""GitHub as a forge."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal
from urllib.parse import quote

from school_actions.core.errors import InputError
from school_actions.core.records.issue import Issue
from school_actions.forge import artifacts, branches, pulls, shapes
from school_actions.forge.api import PAGE, Api, Rejected
from school_actions.forge.base import CommitStatus, Forge, IssueGone, Proposal, Pull, Remark
from school_actions.forge.comments import Comments
from school_actions.host.git import Remote

_EDITED = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""


class GitHubForge:
    """`link` is where a status's "Details" leads: the run that posted it."""

    def __init__(self, api: Api, link: str | None = None) -> None:
        self.name: Literal["github", "local"] = "github"
        self.remote: Remote | None = api.address.remote
        self.api = api
        self._link = link
        self._repo = api.repo
        self._comments = Comments(api)

    def default_branch(self) -> str:
        return self._default_branch

    @cached_property
    def _default_branch(self) -> str:
        return str(self.api.get(self._repo)["default_branch"])

    def may_write(self, user: str) -> bool:
        found = self.api.find(f"{self._repo}/collaborators/{quote(user, safe='')}/permission") if user else None
        return found is not None and found["permission"] in ("admin", "write")

    def issue(self, number: int) -> Issue:
        found = self.api.find(f"{self._repo}/issues/{number}", absent=(404, 410))
        where = self.api.address.repository
        if found is None:
            raise IssueGone(f"{where} has no issue #{number} that this token can read. Check the number.")
        if found.get("pull_request"):
            raise InputError(f"#{number} in {where} is a pull request. Give the number of an issue.")
        return shapes.issue_of(found)

    def labelled(self, label: str) -> list[Issue]:
        listed = self.api.pages(f"{self._repo}/issues", labels=label, state="open", direction="asc")
        return [shapes.issue_of(item) for item in listed if not item.get("pull_request")]

    def labeller(self, number: int, label: str) -> str | None:
        added = None
        for event in self.api.pages(f"{self._repo}/issues/{number}/events"):
            if event["event"] == "labeled" and event["label"]["name"].casefold() == label.casefold():
                added = event
            elif event["event"] == "renamed":
                added = None
        if added is None or shapes.is_bot(added["actor"]):
            return None
        owner, name = self.api.address.repository.split("/")  # REST does not say when a body was edited
        edited = self.api.graphql(_EDITED, owner=owner, name=name, number=number)["repository"]["issue"]["lastEditedAt"]
        return None if edited and edited >= added["created_at"] else shapes.login_of(added["actor"]) or None

    def push(self, proposal: Proposal) -> str:
        return branches.push(self.api, proposal)

    def set_statuses(self, commit: str, statuses: Sequence[CommitStatus]) -> None:
        standing = self.statuses(commit) if statuses else []
        for status in map(shapes.fit_status, statuses):
            if status not in standing:
                self._post_status(commit, status)

    def _post_status(self, commit: str, status: CommitStatus) -> None:
        body = {"context": status.context, "state": status.state, "description": status.description}
        link = {"target_url": self._link} if self._link else {}
        self.api.write("POST", f"{self._repo}/statuses/{commit}", body | link, lambda: status in self.statuses(commit))

    def statuses(self, commit: str) -> list[CommitStatus]:
        newest: dict[str, CommitStatus] = {}
        for item in self.api.pages(f"{self._repo}/commits/{commit}/statuses"):
            posted = datetime.fromisoformat(item["created_at"])
            status = CommitStatus(item["context"], item["state"], item["description"] or "", posted)
            newest.setdefault(status.context.casefold(), status)
        return list(newest.values())

    def propose(self, branch: str, base: str, title: str, body: str, draft: bool, head: str = "") -> Pull | None:
        return shapes.pull_of(pulls.propose(self.api, branch, base, title, body, draft, head))

    def pull(self, number: int) -> Pull:
        return shapes.pull_of(self.api.get(f"{self._repo}/pulls/{number}"))

    def recent_pulls(self) -> list[Pull]:
        listed = self.api.get(f"{self._repo}/pulls", state="all", sort="updated", direction="desc", per_page=PAGE)
        return [shapes.pull_of(item) for item in listed]

    def mark_ready(self, number: int) -> None:
        pulls.set_draft(self.api, self.api.get(f"{self._repo}/pulls/{number}"), False)

    def close_pull(self, number: int) -> None:
        try:
            self.api.write("PATCH", f"{self._repo}/pulls/{number}", {"state": "closed"})
        except Rejected as error:
            if error.status != 422 or self.pull(number).state == "open":
                raise

    def advise(self, number: int, commit: str, body: str, remarks: Sequence[Remark]) -> None:
        self._comments.advise(number, commit, body, remarks)

    def show(self, number: int, key: str, body: str, known: int | None = None) -> int | None:
        return self._comments.show(number, key, body, known)

    def tell(self, number: int, key: str, body: str) -> None:
        self._comments.tell(number, key, body)

    def dispatch(self, workflow: str, task: str) -> None:
        path = f"{self._repo}/actions/workflows/{quote(workflow, safe='')}"
        since = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

        def started() -> bool:
            """The caller's `run-name` ends with the task. If it does not, admission turns the second run away."""
            runs = self.api.get(f"{path}/runs", event="workflow_dispatch", per_page=PAGE)["workflow_runs"]
            return any(run["created_at"] >= since and run["display_title"].endswith(f" {task}") for run in runs)

        self.api.write("POST", f"{path}/dispatches", {"ref": self.default_branch(), "inputs": {"task": task}}, started)

    def run_alive(self, run: str, attempt: int) -> bool | None:
        if not run.isdecimal():
            return None
        try:
            return bool(self.api.get(f"{self._repo}/actions/runs/{run}/attempts/{attempt}")["status"] != "completed")
        except Rejected as error:
            return False if error.status == 404 else None

    def run_conclusion(self, run: str, attempt: int) -> str | None:
        conclusion: str | None = self.api.get(f"{self._repo}/actions/runs/{run}/attempts/{attempt}").get("conclusion")
        return conclusion

    def job_conclusions(self, run: str, attempt: int) -> dict[str, str]:
        jobs = self.api.get(f"{self._repo}/actions/runs/{run}/attempts/{attempt}/jobs")["jobs"]
        return {job["name"].rpartition(" / ")[2]: job["conclusion"] or "" for job in jobs}

    def artifact(self, run: str, prefix: str) -> bytes | None:
        return artifacts.newest(self.api, run, prefix)

    def delete_artifacts(self, run: str, prefix: str) -> None:
        artifacts.delete(self.api, run, prefix)

    def compare_url(self, base: str, branch: str) -> str | None:
        address = self.api.address
        return f"{address.server}/{address.repository}/compare/{quote(base)}...{quote(branch)}?expand=1"


def api_of(forge: Forge) -> Api | None:
    """GitHub's API, for what plain git has no counterpart of."""
    api: Api | None = getattr(forge, "api", None)
    return api
