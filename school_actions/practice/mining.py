"""Finding the commits in a repository's history that the gate itself verifies, and wording each as a task."""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import ValidationError

from school_actions import __version__
from school_actions.core import globs
from school_actions.core.difficulty import LEVELS
from school_actions.core.errors import InputError
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.text import lenient, one_line
from school_actions.forge.base import ForgeError
from school_actions.languages.roles import role_of_path
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School
from school_actions.stages.verify import examine

HISTORY = 2000  # commits that are looked at, newest first
MAX_FILES = 20  # a larger commit is seldom one task, and its message cannot describe it

_SETTINGS = re.compile(r"(?i)(^|/)\.[^/]+$|\.(md|rst|txt|lock|toml|cfg|ini|ya?ml|json|po|sum)$")
_CLOSES = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d{1,9})\b")
_TRAILER = re.compile(r"(?im)^(?:[\w-]+-(?:by|id|on)|cc):.*$|^\(cherry picked from .*$")


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Exercise:
    commit: Commit
    issue: Issue
    witnesses: tuple[str, ...]  # the tests that the real commit turned from failing to passing


def promising(school: School) -> list[Commit]:
    """Small commits that change code, newest first, and those that change tests too before those that do not."""
    form = ("--no-merges", "--no-renames", "--name-only", "-z", "--format=%x00%x00%H %P")
    log = lenient(
        school.trees.git.run("log", *form, f"--max-count={HISTORY}", school.policy, "--").replace(b"\0", b"\x1f")
    )
    commits = []
    for ids, names in re.findall(r"\x1f\x1f([0-9a-f]+ [0-9a-f]+)\x1f\n((?:[^\x1f]+\x1f)+)", log):
        commit, parent = ids.split()
        paths = tuple(names.split("\x1f")[:-1])
        code = any(role_of_path(path) == "code" and not _SETTINGS.search(path) for path in paths)
        # A grade quotes the real commit's tests, and the state branch is as public as the repository.
        private = any(globs.matches(path, school.config.sensitive.paths) for path in paths)
        if code and len(paths) <= MAX_FILES and not private:
            commits.append(Commit(commit, parent, paths))
    return sorted(commits, key=lambda commit: {"test", "support"}.isdisjoint(map(role_of_path, commit.paths)))


def examined(school: School, commits: list[Commit]) -> Iterator[tuple[Commit, Gate]]:
    """The gate's verdict on each commit, kept in the git directory so that a second run does not test it again."""
    shelf = Bookbag(school.state.folder / "practice")
    rules = hashlib.sha256(f"{__version__} {school.config.verify.model_dump_json()}".encode()).hexdigest()[:12]
    for commit in commits:
        name, gate = f"{commit.id}.{rules}.json", None
        with contextlib.suppress(ValidationError):
            gate = Gate.model_validate_json(shelf.read(name) or b"")
        if gate is None:
            school.say(f"Testing {commit.id[:10]}: {one_line(_message(school, commit).partition(chr(10))[0], 70)}")
            gate = examine(school, commit.parent, commit.id)
            if gate.verdict != "unrunnable":  # that may be this machine's fault, and may pass
                shelf.write(name, gate.model_dump_json().encode())
        yield commit, gate


def exercise(school: School, commit: Commit, gate: Gate) -> Exercise:
    """Worded by the issue that the commit closes, where that can be read, and else by its message."""
    message = _message(school, commit)
    title, _, body = _TRAILER.sub("", message).strip().partition("\n")
    issue = Issue(title=title or "A commit without a message", body=body.strip(), source="practice")
    if school.forge.remote and (closes := _CLOSES.search(message)):
        try:
            linked = school.forge.issue(int(closes[1]))
        except (ForgeError, InputError) as error:
            school.say(f"warning: #{closes[1]} could not be read, so the commit's message is the task. {error}")
        else:
            wanted = (*school.config.sensitive.labels, *(f"school:{level}" for level in LEVELS))
            issue = issue.but(title=linked.title, body=linked.body, labels=list(filter(linked.has_label, wanted)))
    return Exercise(commit, issue, tuple(gate.fail_to_pass))


def _message(school: School, commit: Commit) -> str:
    return lenient(school.trees.git.run("log", "-1", "--format=%B", commit.id, "--"))
