"""The smoke test: the demo's scripted students go through the real workflows, in a scratch repository on GitHub."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from school_actions.core.commands import TaskRequest
from school_actions.core.config.root import PATH
from school_actions.core.errors import InputError, SchoolError
from school_actions.core.issue_file import parse_issue, task_id
from school_actions.core.prose.pull import REVIEW, VERIFY
from school_actions.core.records.task import Task
from school_actions.forge import shapes
from school_actions.forge.base import Pull
from school_actions.forge.github import GitHubForge
from school_actions.host import places
from school_actions.runtime.school import School
from school_actions.stages.admit import admit
from school_actions.state import tasks
from school_actions.state.branch import BRANCH

T = TypeVar("T")
LOOP, GATE = "school.yml", "school-gate.yml"
_SCRATCH = re.compile(r"(?i)(^|[-_.])(scratch|smoke)($|[-_.])")
_HARMLESS = re.compile(
    r"README(\.md)?|LICENSE|\.gitignore|\.actrc|\.github/(school\.yml|school-event\.json|workflows/school[\w-]*\.yml)"
)
_LOOKS, _PAUSE = 90, 20  # each wait ends after half an hour, and costs at most 90 of the hour's 1,000 API calls


def demo_files() -> dict[str, bytes]:
    root = places.shipped("data/demo")
    paths = (path for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    return {PATH if name == "school.yml" else name: data for name, data in files.items()}


@dataclass
class Smoke:
    school: School
    forge: GitHubForge
    sender: str
    pause: Callable[[float], None] = time.sleep
    seen: list[str] = field(default_factory=list)  # what has been shown to work

    def run(self) -> None:
        """Run the test. It raises at the first thing that is wrong, and leaves all in place to be looked at."""
        self._check_scratch()
        self._push_demo()
        task = self._start()
        task = self._wait(f"the task {task.id} to end", lambda: self._ended(task.id))
        pull = self._check_pull(task)
        self._check_gate(pull)
        self._clean_up(task, pull)

    def _check_scratch(self) -> None:
        school, name = self.school, self.forge.api.address.repository
        remedy = "Nothing was changed. Make an empty repository such as `school-smoke`, and run it there."
        if not _SCRATCH.search(name.partition("/")[2]):
            raise InputError(f"The name of {name} has neither the word `scratch` nor `smoke`. {remedy}")
        files, demo = school.trees.entries(school.policy), demo_files()
        if foreign := [path for path in files if path not in demo and not _HARMLESS.fullmatch(path)]:
            raise InputError(f"{name} is no scratch repository: it holds {foreign[0]!r}. {remedy}")
        title = parse_issue(demo["issue.md"], "issue.md").title
        stored, unreadable = tasks.all_tasks(school.state.read())
        if unreadable or any(task.issue.title != title for task in stored):
            raise InputError(f"{name} is no scratch repository: its school has had other tasks. {remedy}")
        if missing := [each for each in (LOOP, GATE) if f".github/workflows/{each}" not in files]:
            raise InputError(f"The workflow {missing[0]} is missing. Run `school init`, then commit and push.")
        if not self.forge.may_write(self.sender):
            raise InputError("Only a person with write access can start the smoke test. Dispatch it by hand.")

    def _push_demo(self) -> None:
        trees, base = self.school.trees, self.school.policy
        if (tree := trees.compose(base, demo_files())) != trees.tree_of(base):
            self._push(trees.commit(tree, base, "Add the demo project\n"), self.forge.default_branch())

    def _start(self) -> Task:
        """Open the issue, queue it in the sender's name and dispatch it: a label from the workflow starts no run."""
        text, api = parse_issue(demo_files()["issue.md"], "issue.md"), self.forge.api
        issue = shapes.issue_of(api.write("POST", f"{api.repo}/issues", {"title": text.title, "body": text.body}))
        admitted = admit(
            self.school, TaskRequest("start", task_id(issue), issue, self.sender, workflow=LOOP), claim=False
        )
        if admitted.task is None or admitted.task.state != "queued":
            raise SchoolError(f"The task was not queued. {admitted.refusal.reason if admitted.refusal else ''}")
        self.forge.dispatch(LOOP, admitted.task.id)
        self._saw(f"Issue {issue.number} was opened, and the loop dispatched.")
        return admitted.task

    def _ended(self, name: str) -> Task | None:
        """Return the task once it and its run have ended. Reading the state through git costs no API call."""
        task = tasks.read_task(self.school.state.read(), name)
        if task is None or task.state not in ("done", "held"):
            return None
        runner = task.runner
        return None if runner and runner.run and self.forge.run_alive(runner.run, runner.attempt) else task

    def _check_pull(self, task: Task) -> Pull:
        if task.state != "done" or not (task.published and task.published.pull):
            raise SchoolError(f"The task is {task.state}, with no pull request. {task.reason}")
        self._saw("Attempts: " + ", ".join(f"{each.claim.student} {each.outcome}" for each in task.attempts) + ".")
        pull = self.forge.pull(task.published.pull)
        found = (pull.state, pull.draft, pull.head, self._states(pull.head))
        if found != ("open", False, task.published.head, {VERIFY: "success", REVIEW: "success"}):
            raise SchoolError(f"{pull.url} is not open and ready, with both statuses green on its commit: {found}.")
        self._saw(f"{pull.url} is open, and both statuses are green.")
        return pull

    def _check_gate(self, pull: Pull) -> None:
        """Push a commit that takes the fix back, and see the gate for pull requests fail it."""
        trees, api, parent = self.school.trees, self.forge.api, self.school.obtain(pull.head)
        tree = trees.compose(parent, {"prices.py": demo_files()["prices.py"]})
        head = self._push(trees.commit(tree, parent, "Take the fix back\n"), pull.head_branch)
        self._wait("the push to show", lambda: self.forge.pull(pull.number).head == head or None)
        asked = {"ref": self.forge.default_branch(), "inputs": {"pull": str(pull.number)}}
        api.write("POST", f"{api.repo}/actions/workflows/{GATE}/dispatches", asked)

        def verdict() -> str | None:
            state = self._states(head).get(VERIFY)
            return None if state == "pending" else state

        if (state := self._wait(f"{GATE} to give a verdict", verdict)) != "failure":
            raise SchoolError(f"A push that breaks a test got {VERIFY}: {state}, not failure. See {pull.url}.")
        self._saw("A push that breaks a test was gated again, and failed.")

    def _clean_up(self, task: Task, pull: Pull) -> None:
        """Close what was opened. The demo stays, since a ruleset would refuse its push on a later run."""
        api = self.forge.api
        self.forge.close_pull(pull.number)
        api.write("PATCH", f"{api.repo}/issues/{task.issue.number}", {"state": "closed"})
        for branch in (pull.head_branch, BRANCH):
            if self.school.user.push(api.address.remote, f":refs/heads/{branch}").returncode:
                self.school.say(f"The branch {branch} could not be deleted; a rule may protect it.")
        self._saw("The pull request and the issue were closed.")

    def _push(self, commit: str, branch: str) -> str:
        if self.school.trees.git.push(self.forge.api.address.remote, f"{commit}:refs/heads/{branch}").returncode:
            raise SchoolError(f"The push to {branch} was refused. Switch the repository's rulesets off for one run.")
        return commit

    def _states(self, commit: str) -> dict[str, str]:
        return {each.context: each.state for each in self.forge.statuses(commit) if each.context in (VERIFY, REVIEW)}

    def _wait(self, what: str, look: Callable[[], T | None]) -> T:
        for _ in range(_LOOKS):
            if (found := look()) is not None:
                return found
            self.pause(_PAUSE)
        raise SchoolError(f"Waited {_LOOKS * _PAUSE // 60} minutes for {what}. See the runs in the Actions tab.")

    def _saw(self, fact: str) -> None:
        self.seen.append(fact)
        self.school.say(fact)
