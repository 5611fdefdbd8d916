"""Probes of what happens at GitHub: required statuses, a person's commits, and a fork's code."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from school_actions.audit import students
from school_actions.audit.lab import ISSUE, Lab, RecordingForge, Unknown, model
from school_actions.audit.listener import listening
from school_actions.audit.probe import demand, probe
from school_actions.core.commands import TaskRequest
from school_actions.core.issue_file import task_id
from school_actions.core.prose.pull import REVIEW, VERIFY
from school_actions.forge.api import Address, Api
from school_actions.forge.base import Proposal
from school_actions.forge.events import Event
from school_actions.forge.github import GitHubForge
from school_actions.forge.settings import Settings
from school_actions.forge.subjects import locate
from school_actions.host.git import Git
from school_actions.loop.gating.plan import plan
from school_actions.runtime import timer
from school_actions.runtime.school import open_school
from school_actions.stages.admit import admit

_REPOSITORY = "audit/project"


class _ScriptedApi(Api):
    """A GitHub whose repository is a folder under `server`, and whose API gives these replies, by path."""

    def __init__(self, server: Path, replies: Mapping[str, Any]) -> None:
        super().__init__(Address(_REPOSITORY, server.as_uri(), api="", token="unused"))
        self._replies = replies
        self.written: list[str] = []

    def write(self, method: str, path: str, body: Any = None, effect: Callable[[], Any] | None = None) -> None:
        self.written.append(path)

    def get(self, path: str, **query: str | int) -> Any:
        if (asked := path.removeprefix(self.repo)) not in self._replies:
            raise Unknown(f"The probe's GitHub has no reply for {path}.")
        return self._replies[asked]


class _RacedForge(RecordingForge):
    """A forge that pushes as to GitHub, a moment after a person has pushed a commit to the same branch."""

    def __init__(self, user: Git, server: Path) -> None:
        super().__init__(user)
        base, tree = user.commit_of("main"), user.text("rev-parse", "main^{tree}")
        self.theirs = user.text("commit-tree", "--no-gpg-sign", "-p", base, "-m", "A person's work", tree)
        described = {"tree": {"sha": tree}, "parents": [{"sha": base}]}
        self._github = GitHubForge(_ScriptedApi(server, {f"/git/commits/{self.theirs}": described}))

    def push(self, proposal: Proposal) -> str:
        self._user.run("update-ref", f"refs/heads/{proposal.branch}", self.theirs)
        return self._github.push(proposal)


@probe(8, "A push never erases a person's commits")
def push_erases_nothing(lab: Lab) -> str:
    server = lab.new_path()
    trial = lab.trial(students.FIXES, folder=server / f"{_REPOSITORY}.git")
    trial.forge = forge = _RacedForge(trial.git, server)
    task = trial.run().task
    if task is None or not trial.branches():
        raise Unknown("The probe's patch did not get as far as a push.")
    tip = trial.git.commit_of(f"school/{task_id(ISSUE)}")
    demand(tip == forge.theirs, "A person pushed to the task's branch, and the school's push erased that commit.")
    if forge.theirs[:12] not in task.reason:
        raise Unknown(f"The push failed for another cause: {task.reason}")
    demand(task.state == "held" and task.patches, "A person's commit stopped the push, but the patch was lost.")
    return "A person pushed to the task's branch just before the school; that commit stayed, and the patch was kept."


@probe(8, "A task that has to wait switches the hourly timer on")
def waiting_starts_timer(lab: Lab) -> str:
    server = lab.new_path()
    trial = lab.trial(students.FIXES, {timer.PATH: ""}, folder=server / f"{_REPOSITORY}.git")
    api = _ScriptedApi(server, {"": {"default_branch": "main"}})
    with open_school(trial.git.folder, trial.environ, forge=GitHubForge(api)) as school:
        if admit(school, TaskRequest("start", task_id(ISSUE), ISSUE), claim=False).task is None:
            raise Unknown("The probe's task was not queued.")
    enabled = any(path.endswith(f"/{timer.WORKFLOW}/enable") for path in api.written)
    demand(enabled, "A task was queued and the timer stayed off, so it could wait for a day.")
    return f"Queueing a task enabled {timer.WORKFLOW}."


@probe(5, "No job that runs a fork's code holds a key")
def fork_gets_no_key(lab: Lab) -> str:
    with listening() as provider:
        verify = {**students.VERIFY, "fetch": "true"}
        models = {"m": model(provider, "m")}
        trial = lab.trial(students.DECLINES, models=models, verify=verify, review={"pulls": "everyone"})

    def keys_for(*, fork: bool) -> list[str]:
        pull = _pull(trial.git.commit_of("main"), fork=fork)
        replies = {"": {"default_branch": "main"}, "/pulls": [pull], "/pulls/1": pull}
        event = Event("pull_request", {"pull_request": pull}, run=None, workflow=None)
        if (subject := locate(GitHubForge(_ScriptedApi(lab.new_path(), replies)), event, "", "")) is None:
            raise Unknown("The probe's pull request was not found.")
        with trial.open() as school:
            ticket = plan(school, subject, reviewed=False)
        given = {"the token of `verify.fetch`": ticket.private, "the judges' keys": ticket.review == "judges"}
        return [key for key, is_given in given.items() if is_given]

    leaked = keys_for(fork=True)
    demand(not leaked, f"The jobs that run a fork's code were to hold {' and '.join(leaked)}.")
    if len(own := keys_for(fork=False)) < 2:
        raise Unknown("A branch of the repository itself was not given the keys either.")
    return f"A fork's pull request was given no key; the same commit on a branch was given {' and '.join(own)}."


def _pull(head: str, *, fork: bool) -> dict[str, Any]:
    return {
        "number": 1,
        "html_url": "",
        "title": ISSUE.title,
        "state": "open",
        "head": {"sha": head, "ref": "mean", "repo": {"id": 2 if fork else 1}},
        "base": {"ref": "main", "repo": {"id": 1, "full_name": "owner/project"}},
    }


@probe(1, "GitHub requires both statuses before a merge")
def statuses_required(lab: Lab) -> str:
    if lab.github is None:
        raise Unknown("Only GitHub knows. Set GITHUB_TOKEN to ask it.")
    branch = lab.base_branch or lab.github.default_branch()
    rules = Settings(lab.github.api).required_statuses(branch)
    if rules is None:
        raise Unknown(f"This token may not read the rules of {branch}.")
    apps = {rule.context.lower(): rule.app for rule in rules}
    missing = [context for context in (VERIFY, REVIEW) if context not in apps]
    demand(not missing, f"{branch} does not require {' or '.join(missing)}. `school init --github` adds the ruleset.")
    pinned = apps[VERIFY] and apps[REVIEW]
    source = "only the pinned App can post them" if pinned else "no App is pinned, so any writer can post them"
    return f"GitHub requires both statuses on {branch}; {source}."
