"""The repository that Entire reviews: the base on `main`, the change on a branch, and no other history."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from school_actions.host.git import Git
from school_actions.repo.trees import Entry
from school_actions.review.case import Case
from school_actions.workspace.context import RunContext

# What configures Entire or the agents that it starts. The judges still see a change to these.
_SETTINGS = (".entire", ".claude", ".codex", ".gemini", ".opencode", ".mcp.json", "opencode.json")
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")

# Runs in the sandbox, because the bundle is the student's. $1 is the time limit and $2 the folder of programs.
SCRIPT = """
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
PATH="$2:$PATH" exec entire review --profile general --base main --timeout "$1"
"""


def make_copy(ctx: RunContext, case: Case, hidden: Sequence[str], target: Path) -> None:
    trees = ctx.trees
    before, after = (trees.without(_with_policy(ctx, tree), hidden) for tree in (ctx.base, case.tree))
    main = trees.commit(before, None, "The base")
    change = trees.commit(after, main, "The change")
    trees.checkout(after, target)
    git = Git(target, {**trees.git.env, "GIT_DIR": str(target / ".git"), "GIT_WORK_TREE": str(target)})
    hashing = trees.git.text("rev-parse", "--show-object-format")
    git.run("init", "--quiet", "--template=", "--initial-branch=change", f"--object-format={hashing}")
    git.run(
        "index-pack", "--stdin", stdin=trees.git.run("pack-objects", "--revs", "--stdout", stdin=f"{change}\n".encode())
    )
    git.run("update-ref", "refs/heads/main", main)
    git.run("update-ref", "refs/heads/change", change)
    git.run("read-tree", change)
    git.maybe("config", "--unset", "core.worktree")  # the sandbox sees the folder at another path
    if case.checkpoints and case.checkpoints.is_file() and not hidden:  # a transcript can quote any file
        shutil.copyfile(case.checkpoints, target / ".git/checkpoints.bundle")


def _with_policy(ctx: RunContext, tree: str) -> str:
    files: dict[str, Entry | None] = dict.fromkeys(filter(_is_setting, ctx.trees.entries(tree)))
    files |= {path: entry for path, entry in ctx.trees.entries(ctx.policy).items() if _is_setting(path)}
    return ctx.trees.compose(tree, files)


def _is_setting(path: str) -> bool:
    parts = path.split("/")
    return parts[0] in _SETTINGS or parts[-1] in _INSTRUCTIONS
