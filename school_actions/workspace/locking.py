"""Renewing a lock file with the project's own tool. It is a patch's set-up: no credentials, no sensitive file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from school_actions.core.text import one_line
from school_actions.host import places
from school_actions.repo.merging import unresolved
from school_actions.repo.trees import FILE
from school_actions.workspace import network
from school_actions.workspace.command_env import CommandEnv, check_out
from school_actions.workspace.layers import Layer
from school_actions.workspace.recipe import Recipe, command_env_of, teach_hosts
from school_actions.workspace.setup import SetUp


@dataclass(frozen=True)
class Locking:
    files: Sequence[str]  # that are taken afterwards, from the project's folder
    recipe: Recipe  # its command changes as little of them as it can
    tools: CommandEnv = field(default_factory=CommandEnv)
    tidy: Callable[[bytes], bytes] = lambda data: data


def changes_any(setup: SetUp, *patterns: str) -> bool:
    """Tell whether the candidate adds or changes a file that matches."""
    new = setup.candidate
    return new is not None and any(setup.base.files.get(name) != new.files[name] for name in new.matching(*patterns))


def renew(setup: SetUp, locking: Locking) -> dict[str, bytes]:
    """Return the lock files that the tool changes in the candidate, by their path from the root. Raises SetupFailed."""
    assert setup.candidate
    ctx, trees, recipe, tree = setup.ctx, setup.ctx.trees, locking.recipe, setup.candidate.tree
    paths = [setup.base.from_root(name) for name in locking.files]
    # Nobody merges a lock file by hand: one in conflict starts again from the base's.
    start = trees.compose(tree, {path: setup.base.everything.get(path) for path in unresolved(trees, tree, paths)})
    seen = trees.without(start, ctx.config.sensitive.paths)
    teach_hosts(setup, recipe)
    with places.scratch(ctx.scratch) as folder:
        copy = check_out(ctx, seen, folder)
        layer = Layer(folder, ctx.sandbox.place(folder / "data", "/school/env/locking"), {})
        (layer.folder / "home").mkdir(parents=True)
        around = locking.tools + command_env_of(setup, recipe, layer, copy, network.public(recipe.setup_env))
        variables = {"HOME": f"{layer.inside}/home", "SCHOOL_PARTIAL": "/dev/null"}
        around += CommandEnv(variables, mounts=[layer.mount(True), *copy.mounts])
        argv = ["sh", "-ec", f"{recipe.before}\n{recipe.command}"]
        done = setup.run(argv, around, cwd=f"{copy.inside}/{setup.project.path}".rstrip("/"))
        if not done.ok:
            raise setup.failure(f"running `{one_line(recipe.command, 120)}`", done, setup.candidate)
        left = trees.capture(copy.folder, seen)
    before, after = trees.entries(tree), trees.entries(left)
    changed = [path for path in paths if path in after and after[path].mode == FILE and after[path] != before.get(path)]
    return {path: locking.tidy(trees.read(left, path) or b"") for path in changed}
