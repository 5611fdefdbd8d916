"""The stage that runs `entire review`: sandboxed, through the gateway, with settings that the change cannot edit."""

import contextlib
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from school_actions.agents.adapters.base import Launch
from school_actions.agents.session import open_copy
from school_actions.core import limits
from school_actions.core.records.review import Entire, Finding
from school_actions.host import places
from school_actions.host.git import Git
from school_actions.repo.trees import Entry, Trees
from school_actions.review.asking import Asker
from school_actions.review.case import Case, needs_zero_retention, reviewable
from school_actions.review.dialogue import Crashed, Stopped, output_of, raise_if_cut_off
from school_actions.review.entire_report import read_report
from school_actions.review.reply import UnreadableReply
from school_actions.review.seats import ReviewUnavailable, Seat, usable_models
from school_actions.sandbox.base import Mount
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import bare
from school_actions.workspace.workspace import Workspace

# Entire starts these itself. Node is here because most of them are installed with npm.
_HELPERS = ("claude", "codex", "opencode", "gemini", "node")
# What configures Entire or the agents that it starts. The judges still see a change to these.
_SETTINGS = (".entire", ".claude", ".codex", ".gemini", ".opencode", ".mcp.json", "opencode.json")
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_NOT_SET_UP = re.compile(r"no review profiles configured|entire configure --agent")  # Entire's own words

# Runs in the sandbox, because the bundle is the student's. $1 is the time limit and $2 the folder of programs.
_SCRIPT = """
if [ -f .git/checkpoints.bundle ]; then
    git fetch --quiet .git/checkpoints.bundle 'refs/entire/*:refs/entire/*' 'refs/heads/entire/*:refs/heads/entire/*'
    {
        printf 'The change\\n\\n'
        {
            git for-each-ref --format='%(refname)' refs/entire/checkpoints | sed 's|.*/||'
            git ls-tree -rd --name-only entire/checkpoints/v1 | grep -E '^[^/]{2}/[^/]{10}$' | tr -d /
        } | grep -E '^([0-9a-f]{12}|[0-9A-Z]{26})$' | sed 's/^/Entire-Checkpoint: /'
    } | git -c user.name=school -c user.email=school@school.invalid commit --quiet --amend --allow-empty --file=-
fi >/dev/null 2>&1
# The school made these commits, and put the base's hooks in place. Entire asks a person about anyone else's.
git config user.email school@school.invalid
PATH="$2:$PATH" exec entire review --profile general --base main --timeout "$1"
"""


class _NotInUse(Exception):
    """Entire is on this machine for the sake of other repositories."""


def run_entire(ctx: RunContext, case: Case) -> Entire:
    mode = ctx.config.review.entire
    if mode == "off":
        return Entire(status="not_run", note="`review.entire` is off.")
    if not reviewable(case.gate):
        return Entire(status="not_run", note="The change did not pass the gate.")
    if case.marks and case.marks.failures:  # no judge is paid before the exam is passed
        return Entire(status="not_run", note="The change failed a test of the exam.")
    installed = shutil.which("entire", path=ctx.environ.get("PATH", ""))
    if not installed and mode == "auto":
        return Entire(status="not_run", note="It is not installed.")
    case = replace(case, sensitive=needs_zero_retention(ctx, case))
    asker = Asker(ctx, case)
    try:
        if not installed:
            raise ReviewUnavailable(
                "`review.entire` is `required`, but `entire` is not on PATH. Install it, or set `auto`."
            )
        record = Entire(status="ran", findings=_ask_twice(ctx, case, asker))
    except _NotInUse:
        record = Entire(status="not_run", note="It is installed, but this repository has not set up its review.")
    except ReviewUnavailable as error:
        record = Entire(status="unavailable", note=str(error), outage=error.outage)
    except Stopped as error:
        record = Entire(status="stopped", note=str(error), stop=error.stop)
    return asker.sanitiser.record(record.but(spend=asker.spend, sandbox=ctx.sandbox.name), personal=False)


def _ask_twice(ctx: RunContext, case: Case, asker: Asker) -> list[Finding]:
    seat = Seat("entire", _model(ctx, case))
    ctx.say("Running entire review")
    for _ in range(2):
        try:
            _, report = asker.with_stand_ins(seat, lambda each: _run(ctx, case, asker, each.model), [])
            return read_report(report)
        except Crashed as error:
            trouble = f"it {error}"
        except UnreadableReply as error:
            trouble = f"its report {error}"
        if ctx.config.review.entire == "auto" and not _in_use(ctx, trouble):
            raise _NotInUse
    raise ReviewUnavailable(
        f"`entire review` ran twice and gave no review: {trouble}. Check the `general` profile in "
        ".entire/settings.json, or set `review.entire: off`, then retry; the patch is kept."
    )


def _in_use(ctx: RunContext, trouble: str) -> bool:
    """Say whether Entire's failure is that of a review that the repository wants."""
    return ctx.trees.read(ctx.policy, ".entire/settings.json") is not None and not _NOT_SET_UP.search(trouble)


def _model(ctx: RunContext, case: Case) -> str | None:
    """A model whose protocol the profile's agent speaks, if there is one."""
    if not ctx.config.models:
        return None
    settings = ctx.trees.read(ctx.policy, ".entire/settings.json") or b""
    api = "openai" if b"codex" in settings and b"claude" not in settings else "anthropic"
    return min(usable_models(ctx.config, case), key=lambda name: ctx.config.models[name].api != api)


def _run(ctx: RunContext, case: Case, asker: Asker, model: str | None) -> str:
    hidden = ctx.config.hidden_from(model)
    with asker.session(model) as session, places.scratch(ctx.scratch) as folder, _copy(ctx, case, hidden) as copy:
        path, mounts = _programs(ctx, folder / "bin")
        env = {"CI": "true", "NO_COLOR": "1", "TERM": "dumb"}
        launch = Launch(["sh", "-c", _SCRIPT, "sh", f"{asker.seconds:.0f}s", path], env)
        done = session.run(copy, launch, seconds=asker.seconds, mounts=mounts, keep=limits.JUDGE_REPLY_BYTES)
        raise_if_cut_off(session)
    return output_of(done, asker.seconds)


def _programs(ctx: RunContext, links: Path) -> tuple[str, list[Mount]]:
    """A folder of links to Entire and its agents. Only the programs are mounted: their folders may hold anything."""
    links.mkdir()
    mounts = [Mount(links, ctx.sandbox.place(links, "/review/bin"))]
    for name in ("entire", *_HELPERS):
        if found := shutil.which(name, path=ctx.environ.get("PATH", "")):
            program = Path(found).resolve()
            whole = next((each for each in reversed(program.parents) if each.name == "node_modules"), program)
            mounts.append(Mount(whole, ctx.sandbox.place(whole, f"/review/programs/{name}/{whole.name}")))
            (links / name).symlink_to(Path(mounts[-1].target, program.relative_to(whole)))
    return mounts[0].target, mounts


@contextlib.contextmanager
def _copy(ctx: RunContext, case: Case, hidden: Sequence[str]) -> Iterator[Workspace]:
    """The repository that Entire reviews: the base on `main`, the change on a branch, and no other history."""
    before, after = (ctx.trees.without(_with_policy(ctx, tree), hidden) for tree in (ctx.base, case.tree))
    with open_copy(bare(ctx), after, hidden) as copy:
        _write_history(ctx.trees, before, after, copy.folder)
        if case.checkpoints and case.checkpoints.is_file() and not hidden:  # a transcript can quote any file
            shutil.copyfile(case.checkpoints, copy.folder / ".git/checkpoints.bundle")
        yield copy


def _write_history(trees: Trees, before: str, after: str, target: Path) -> None:
    main = trees.commit(before, None, "The base")
    change = trees.commit(after, main, "The change")
    places.remove(target / ".git")
    git = Git(target, {**trees.git.env, "GIT_DIR": str(target / ".git"), "GIT_WORK_TREE": str(target)})
    hashing = trees.git.text("rev-parse", "--show-object-format")
    git.run("init", "--quiet", "--template=", "--initial-branch=change", f"--object-format={hashing}")
    pack = trees.git.run("pack-objects", "--revs", "--stdout", stdin=f"{change}\n".encode())
    git.run("index-pack", "--stdin", stdin=pack)
    git.run("update-ref", "refs/heads/main", main)
    git.run("update-ref", "refs/heads/change", change)
    git.run("read-tree", change)
    git.maybe("config", "--unset", "core.worktree")  # the sandbox sees the folder at another path


def _with_policy(ctx: RunContext, tree: str) -> str:
    files: dict[str, Entry | None] = dict.fromkeys(filter(_is_setting, ctx.trees.entries(tree)))
    files |= {path: entry for path, entry in ctx.trees.entries(ctx.policy).items() if _is_setting(path)}
    return ctx.trees.compose(tree, files)


def _is_setting(path: str) -> bool:
    parts = path.split("/")
    return parts[0] in _SETTINGS or parts[-1] in _INSTRUCTIONS
