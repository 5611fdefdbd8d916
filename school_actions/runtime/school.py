"""One repository's school: its policy, forge and state, opened once for a command."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from school_actions.core.config.defaults import provider_in, with_defaults
from school_actions.core.config.load import parse_config
from school_actions.core.config.policy import Limits
from school_actions.core.config.root import PATH, Config
from school_actions.core.errors import InputError, NoTask
from school_actions.core.limits import CONFIG_BYTES
from school_actions.core.records.claim import Claim, Claimant
from school_actions.core.records.spend import Stop
from school_actions.core.records.task import Task
from school_actions.core.sanitise import Sanitiser
from school_actions.forge.base import Forge
from school_actions.forge.github import GitHubForge
from school_actions.forge.local import LocalForge
from school_actions.host import places, runners
from school_actions.host.git import Git
from school_actions.repo.disclosure import sanitiser_for
from school_actions.repo.trees import Trees
from school_actions.runtime import timer
from school_actions.sandbox.choose import open_sandbox
from school_actions.state import patches
from school_actions.state.branch import AHEAD, BRANCH, StateBranch
from school_actions.state.snapshot import Changes
from school_actions.state.tasks import read_task, write_task
from school_actions.workspace.context import RunContext


@dataclass(frozen=True)
class School:
    user: Git
    trees: Trees
    forge: Forge
    state: StateBranch
    policy: str  # the commit that `config` was read from
    config: Config
    provider: str | None
    runner: Claimant
    sanitiser: Sanitiser
    scratch: Path
    say: Callable[[str], None]
    environ: Mapping[str, str] = field(repr=False)
    images: Sequence[bytes] = field(default=(), repr=False)  # of the attempt whose stage is running

    def now(self) -> datetime:
        return datetime.now(UTC)

    @property
    def limits(self) -> Limits:
        """The config's, under the repository's variable CREW_MAX_PER_CYCLE."""
        most = self.environ.get("CREW_MAX_PER_CYCLE", "").strip()
        if most and not (most.isdecimal() and int(most) > 0):
            raise InputError(f"CREW_MAX_PER_CYCLE is {most!r}. Set it to a whole number above 0.")
        return self.config.limits.model_copy(update={"parallel": int(most)}) if most else self.config.limits

    def context(self, base: str, stop: Callable[[], Stop | None] = lambda: None) -> RunContext:
        """Raises NoSandbox where there is no isolation."""
        sandbox = open_sandbox(self.config.sandbox, self.environ, self.trees.private_folders)
        return RunContext(
            self.trees, base, self.policy, self.config, sandbox, self.scratch, self.environ, self.say, stop, self.images
        )

    def bag_folder(self, claim: Claim) -> Path:
        """Inside the git directory, where a later process finds what a killed one had paid for."""
        return self.state.folder / "bookbags" / f"{claim.task}.{claim.attempt}.{claim.cycle}"

    def save(self, state: Changes, task: Task) -> Task:
        task = patches.tidy(state, task) if task.state == "done" else task
        return write_task(state, task.but(updated=self.now(), runner=self.runner))

    def amend(self, task: str, message: str, change: Callable[[Task], Task]) -> Task:
        """Change one task on the newest state."""

        def apply(state: Changes) -> Task:
            if (stored := read_task(state, task)) is None:
                raise NoTask(task)
            changed = change(stored)
            return stored if changed == stored else self.save(state, changed)

        return self.state.update(message, apply)

    def pinned(self, claim: Claim) -> "School":
        """The school under the policy that admitted the claim, with the claim's commits at hand."""
        for commit in {claim.policy, claim.base, claim.parent or claim.base}:
            self.obtain(commit)
        if (claim.policy, claim.provider) == (self.policy, self.provider):
            return self
        config = with_defaults(read_config(self.trees, claim.policy), claim.provider, self.environ)
        return replace(self, policy=claim.policy, provider=claim.provider, config=config)

    def config_as_run(self, tasks: Sequence[Task]) -> Config:
        """For showing the school where there is no key: the default students are those of the newest attempt."""
        claims = (task.attempts[-1].claim for task in tasks if task.attempts)
        newest = max(claims, key=lambda claim: claim.started, default=None)
        provider = self.provider or (newest.provider if newest else None)
        return with_defaults(read_config(self.trees, self.policy), provider, self.environ)

    def obtain(self, commit: str) -> str:
        if self.forge.remote and not self.user.find_commit(commit):
            self.user.fetch(self.forge.remote, commit)
        return commit

    def tip_of(self, branch: str) -> str | None:
        """The newest commit of a branch, where the forge keeps it."""
        if self.forge.remote is None:
            return self.user.find_commit(f"refs/heads/{branch}")
        tip = self.user.remote_tip(self.forge.remote, branch)
        return tip and self.obtain(tip)


def read_config(trees: Trees, commit: str) -> Config:
    data = trees.head(commit, PATH, CONFIG_BYTES)
    if data is None and trees.read(commit, PATH.replace(".yml", ".yaml")) is not None:
        raise InputError(f"The config must be named {PATH}. Rename .github/school.yaml.")
    return parse_config(data or b"")


@contextlib.contextmanager
def open_school(
    repo: Path,
    environ: Mapping[str, str],
    say: Callable[[str], None] = lambda message: None,
    *,
    forge: Forge | None = None,
    policy: str | None = None,
    staged: bool = False,
    configured: bool = True,
) -> Iterator[School]:
    """Open the local school, or that of the given forge.

    `policy` is a ref; without it, policy is the current commit locally and the default branch on GitHub.
    `staged` says that the stages of one attempt run as separate processes of a workflow run.
    Without `configured` the config is not read, so that a typo in it cannot stand in the way of the kill switch.
    """
    user = Git.open(repo)
    forge = forge or LocalForge(user)
    if policy is None and forge.remote:
        branch = forge.default_branch()
        policy = user.remote_tip(forge.remote, branch)
        if policy is None:
            raise InputError(f"The repository has no commit on {branch} yet. Push the project first.")
    if policy and forge.remote and not user.find_commit(policy):
        user.fetch(forge.remote, policy)
    commit = user.commit_of(policy or "HEAD")
    places.clear_leftovers()
    with places.scratch() as scratch:
        trees = Trees(user, scratch / "git", forge.remote)
        provider = provider_in(environ)
        config = with_defaults(read_config(trees, commit), provider, environ) if configured else Config()
        if configured and forge.remote is None:
            _warn_of_working_copy(user, trees, commit, say)
        sanitiser = sanitiser_for(trees, commit, config, environ)
        runner = (runners.this_run(environ) if staged or forge.remote else None) or runners.this_process()
        state = StateBranch(user, trees.user_git_dir / "school", forge.remote, sanitiser)

        if forge.remote is None and (worktree := state.checked_out()):
            say(f"note: {BRANCH} is checked out in {worktree}. `git merge {AHEAD}` there shows what is new.")

        def tell(message: str) -> None:
            say(sanitiser.text(message, personal=False))

        if isinstance(forge, GitHubForge) and trees.read(commit, timer.PATH) is not None:
            state.after_write = timer.Timer(forge.api, tell).follow
        with contextlib.closing(state):
            yield School(user, trees, forge, state, commit, config, provider, runner, sanitiser, scratch, tell, environ)


def _warn_of_working_copy(user: Git, trees: Trees, commit: str, say: Callable[[str], None]) -> None:
    path = user.folder / PATH
    working = places.read_untrusted(path.resolve(), CONFIG_BYTES) or b""
    if working.replace(b"\r\n", b"\n") != (trees.read(commit, PATH) or b"").replace(b"\r\n", b"\n"):
        say(f"warning: the working copy of {PATH} differs from the base commit's, which is the one in force.")
