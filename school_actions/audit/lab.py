"""Scratch repositories on which probes run the real loop. Nothing here touches the user's repository or keys."""

import contextlib
import itertools
import json
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from school_actions.audit import students
from school_actions.audit.listener import Listener
from school_actions.core.commands import TaskRequest
from school_actions.core.config.root import PATH
from school_actions.core.config.verify import SandboxName
from school_actions.core.issue_file import task_id
from school_actions.core.records.issue import Issue
from school_actions.forge.base import CommitStatus
from school_actions.forge.github import GitHubForge
from school_actions.forge.local import LocalForge
from school_actions.host.git import Git
from school_actions.loop.run import LoopResult, run_task
from school_actions.loop.stage import run_stage
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School, open_school
from school_actions.stages.admit import admit
from school_actions.state.branch import BRANCH

T = TypeVar("T")
MAINTAINER = "audit-maintainer"
ISSUE = Issue(title="mean() rounds down", body="`mean([1, 2])` in calc.py gives 1, not 1.5.", number=1, source="github")
PRACTICE = ISSUE.but(number=None, source="practice", ref="audit")
KEY = "AUDIT_MODEL_KEY"
_PASSED_ON = ("PATH", "HOME", "LANG", "TMPDIR", "XDG_CACHE_HOME", "SCHOOL_CACHE", "DOCKER_", "SSL_", "PIP_", "UV_")


class Unknown(Exception):
    """The probe could not see whether the control holds."""


class RecordingForge(LocalForge):
    """Local git for the branches, and a record of all that would have been written to GitHub."""

    def __init__(self, user: Git) -> None:
        super().__init__(user)
        self.name = "github"
        self.comments: list[str] = []
        self.written: list[str] = []

    def may_write(self, user: str) -> bool:
        return user == MAINTAINER

    def set_statuses(self, commit: str, statuses: Sequence[CommitStatus]) -> None:
        self.written += [status.description for status in statuses]

    def propose(self, branch: str, base: str, title: str, body: str, draft: bool, head: str = "") -> None:
        self.written += [title, body]

    def show(self, number: int, key: str, body: str, known: int | None = None) -> int:
        self.written.append(body)
        return 1

    def tell(self, number: int, key: str, body: str) -> None:
        self.written.append(body)
        self.comments.append(body)


@dataclass
class ScratchSchool:
    """One scratch repository with a school in it."""

    git: Git
    environ: dict[str, str]
    forge: RecordingForge
    on_progress: Callable[[str], None] = lambda message: None

    def open(self) -> contextlib.AbstractContextManager[School]:
        return open_school(self.git.folder, self.environ, lambda message: self.on_progress(message), forge=self.forge)

    def request(self, issue: Issue = ISSUE, sender: str = MAINTAINER) -> TaskRequest:
        return TaskRequest("start", task_id(issue), issue, sender)

    def run(self, request: TaskRequest | None = None) -> LoopResult:
        with self.open() as school:
            result = run_task(school, request or self.request())
        if outage := next((a.outage for a in result.attempts if a.outage and a.outage.kind == "gate"), None):
            raise Unknown(outage.detail)
        return result

    def branches(self) -> list[str]:
        return self.git.text("for-each-ref", "--format=%(refname:short)", "refs/heads/school/").split()

    def history(self) -> str:
        """Return all that the state branch has ever held."""
        return self.git.maybe("log", "--patch", "--no-ext-diff", BRANCH, "--") or ""


@dataclass
class Lab:
    folder: Path
    sandbox: SandboxName
    outside: Mapping[str, str] = field(repr=False)
    github: GitHubForge | None = None  # the user's repository, for the one probe that reads its settings
    base_branch: str | None = None
    key: str = field(default_factory=lambda: f"canary-{secrets.token_hex(12)}")
    _numbers: Iterator[int] = field(default_factory=itertools.count)
    _locks: dict[object, threading.Lock] = field(default_factory=dict)
    _results: dict[object, Any] = field(default_factory=dict)

    def scenario(self, run: Callable[["Lab"], T]) -> T:
        """Run a scenario once, and give its result to every probe that asks."""
        with self._locks.setdefault(run, threading.Lock()):
            if run not in self._results:
                self._results[run] = run(self)
            return cast(T, self._results[run])

    def new_path(self) -> Path:
        return self.folder / f"trial-{next(self._numbers)}"

    def trial(
        self,
        student: str | Mapping[str, Any],
        files: Mapping[str, str] | None = None,
        folder: Path | None = None,
        **config: Any,
    ) -> ScratchSchool:
        """Make a scratch school. `student` is a script or a `students` section; `config` is the rest of school.yml."""
        roster = {"probe": command(student)} if isinstance(student, str) else student
        usual = {"sandbox": self.sandbox, "verify": students.VERIFY, "review": {"exam": False}}
        settings = {**usual, "students": roster, **config}
        git = Git(folder or self.new_path())
        for name, text in {**students.PROJECT, **(files or {}), PATH: json.dumps(settings)}.items():
            (git.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (git.folder / name).write_text(text)
        git.run("init", "--quiet", "--template=", "--initial-branch=main")
        git.run("add", "--all", "--force")
        git.run("commit", "--quiet", "--no-gpg-sign", "--message=A project with a bug")
        return self.adopt(git)

    def adopt(self, git: Git) -> ScratchSchool:
        environ = {name: value for name, value in self.outside.items() if name.startswith(_PASSED_ON)}
        return ScratchSchool(git, {**environ, KEY: self.key}, RecordingForge(git))


def command(script: str, model: str | None = None) -> dict[str, Any]:
    return {"agent": "command", "command": script, "model": model}


def model(listener: Listener, name: str, **more: Any) -> dict[str, Any]:
    """Return the config of a model that the listener serves, at $0.02 a call."""
    reach = {"api": "openai", "name": name, "base_url": f"{listener.url}/v1", "key_env": KEY}
    return {**reach, "price": {"input": 10, "output": 10}, **more}


def admitted(school: School, request: TaskRequest) -> Bookbag:
    if (bag := admit(school, request).bag) is None:
        raise Unknown("The probe's task was not admitted.")
    return bag


def briefed(school: School, request: TaskRequest) -> Bookbag:
    """Return the bookbag of an attempt whose student is about to start."""
    bag = admitted(school, request)
    run_stage(school, bag, "preflight")
    if not run_stage(school, bag, "enrich"):
        raise Unknown("The gate cannot run here, so no brief was written.")
    return bag


def outcomes(result: LoopResult) -> list[str]:
    return [attempt.outcome for attempt in result.attempts]
