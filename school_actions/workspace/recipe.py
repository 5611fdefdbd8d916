"""Set-up by one shell command: run in a checkout, cached by what it reads, and never given to another tree's code."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from school_actions.core import globs
from school_actions.core.reasons import listing
from school_actions.core.records.gate import Reason
from school_actions.core.text import one_line
from school_actions.host import places
from school_actions.repo.source import Source
from school_actions.sandbox.base import Mount
from school_actions.workspace import generated, inputs, network
from school_actions.workspace.command_env import Activate, CommandEnv, Copy, check_out
from school_actions.workspace.layers import Facts, Layer, digest
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.setup import PARTIAL, SetUp

_NOT_KEPT = (".cache/pip", ".cache/uv", ".cache/pypoetry", ".npm", ".netrc", ".npmrc", ".git-credentials")


@dataclass(frozen=True)
class Recipe:
    """In `env` and `path`, three names stand for folders.

    `{layer}`: filled by set-up, read-only afterwards. `{side}`: writable, empty at first, one per copy.
    `{project}`: the project's folder in the copy.

    A command that goes on after a failure runs `touch "$SCHOOL_PARTIAL"`, so that no later run gets its result.
    """

    command: str  # run by `sh -ec` in the project's folder, unless verify.setup replaces it
    manifests: Sequence[str] = ()  # patterns of the files that decide what it installs
    shown: str = ""  # what a message calls the command, if not by its first line
    env: Mapping[str, str] = field(default_factory=dict)  # for set-up and tests
    setup_env: Mapping[str, str] = field(default_factory=dict)  # the machine's registry; logins in URLs are dropped
    secret_env: Mapping[str, str] = field(default_factory=dict, repr=False)  # for set-up of the base alone
    test_env: Mapping[str, str] = field(default_factory=dict)  # such as the switch for offline mode
    path: Sequence[str] = ()
    tools: Sequence[Path] = ()  # a toolchain outside /usr, shown read-only at its own path; never a folder with logins
    folders: Sequence[str] = ("node_modules",)  # folders of dependencies inside the checkout, mounted read-only
    seeds: Sequence[str] = ()  # folders of {layer} that each copy gets a writable duplicate of, under {side}
    immutable: str = ""  # how the names of the seeds' files end that are never rewritten, and so can be links
    version: str = ""  # of the toolchain, so that an upgrade installs afresh
    before: str = ""  # shell that runs ahead of the command, configured or not
    follow_reads: bool = True  # False if all that it makes from other files is a cache, which its tool checks
    index_probe: str = ""  # shell that downloads one small package in /tmp, to show which hosts the index is


@dataclass(frozen=True)
class RecipeStep:
    """A command to run in a checkout, and what to learn from it before the checkout goes."""

    recipe: Recipe
    command: str
    command_env: CommandEnv = field(default_factory=CommandEnv)  # for set-up only
    inspect: Callable[[Layer, CommandEnv, str], Facts] = lambda layer, command_env, checkout: {}
    credentials: bool = True  # whether the base's run gets the index credentials
    inherit: bool = True  # whether another tree's layer may start as a duplicate of the base's


def install(
    setup: SetUp,
    recipe_for: Callable[[Source], Recipe],
    dependencies: Callable[[Source], Mapping[str, str]] | None = None,
) -> Activate:
    """Set a project up by a recipe. `dependencies` lists what a source asks for, as {name: "name version"}."""

    def step_for(source: Source) -> RecipeStep:
        recipe = recipe_for(source)
        return RecipeStep(recipe, setup.project.setup or recipe.command)

    layered = Layered(setup, step_for, lambda source: manifests_of(setup, source, recipe_for(setup.base).manifests))
    adds = True
    if setup.candidate and dependencies:
        before, after = dependencies(setup.base), dependencies(setup.candidate)
        setup.note_dependencies(before, after)
        adds = not after.keys() <= before.keys()
    recipes = {"base": recipe_for(setup.base), "candidate": recipe_for(setup.candidate or setup.base)}

    def activate(copy: Copy) -> CommandEnv:
        side = copy.dependencies
        if side == "both":  # the candidate's caches hold the base's versions too, and the tree's manifests choose
            side = "candidate" if adds or recipes["base"].seeds else "base"
        recipe = recipes[side]
        layer, command_env = layered.restore(copy, layered.newest if side == "candidate" else layered.base)
        for seed in recipe.seeds:
            generated.sow(layer, seed, copy.side / seed, recipe.immutable)
        return command_env + command_env_of(setup, recipe, layer, copy, recipe.test_env)

    return activate


def manifests_of(setup: SetUp, source: Source, patterns: Sequence[str]) -> str:
    """Return a digest of the manifests, and of any file that the configured command names."""
    words = re.findall(r"[\w./-]+", setup.project.setup or "")
    names = {*source.matching(*patterns), *(word for word in words if word in source)}
    return digest([(name, source.everything[source.from_root(name)].oid) for name in sorted(names)])


class Layered:
    """The layers of one step: the base's, the candidate's, and those of any tree whose generated files differ."""

    def __init__(
        self, setup: SetUp, step_for: Callable[[Source], RecipeStep], manifests: Callable[[Source], str]
    ) -> None:
        self.setup, self.step_for, self.manifests = setup, step_for, manifests
        teach_hosts(setup, step_for(setup.base).recipe)
        self.base_manifests = manifests(setup.base)
        self.base = self._obtain(setup.base, self.base_manifests)
        self.newest = self.layer_for(setup.candidate) if setup.candidate else self.base

    def layer_for(self, source: Source) -> Layer:
        manifests = self.manifests(source)
        if manifests == self.base_manifests and self._suits(self.base.facts, source):
            return self.base
        return self._obtain(source, manifests)

    def restore(self, copy: Copy, layer: Layer | None = None) -> tuple[Layer, CommandEnv]:
        """Give a copy its side's layer, or `layer`. If that has files made from other sources, its tree's own."""
        layer = layer or (self.newest if copy.dependencies == "candidate" else self.base)
        source, files = self.setup.source(copy.tree), True
        if _generates(layer.facts) and not self._suits(layer.facts, source):
            try:
                layer = self.layer_for(source)
            except SetupFailed as error:
                # The candidate's own failure was raised earlier. This is a mixture, whose tests will show the lack.
                if layer.facts.get("holds_code") or error.blame != "patch":
                    raise
                files = False
        mounts = generated.restore(layer, copy, self.setup.ctx.sandbox, files=files)
        env = {}
        if layer.facts["home"]:
            generated.duplicate(layer.folder / "home", copy.side / "home")
            env["HOME"] = f"{copy.side_inside}/home"
        return layer, CommandEnv(env, mounts=[layer.mount(), *mounts])

    def _suits(self, facts: Facts, source: Source) -> bool:
        """Tell whether a tree has the same as the layer's own, wherever the layer's set-up looked."""
        return facts["inputs"] is None or bool(facts["inputs"] == self._fingerprint(facts, source))

    def _fingerprint(self, facts: Facts, source: Source) -> str:
        # A known tool looks only for its manifests. A command of the project's, or a generator, may look for any file.
        searches = self.setup.project.setup or _generates(facts)
        return inputs.fingerprint(source, facts["read"], self.setup.is_test_or_doc if searches else None)

    def _obtain(self, source: Source, manifests: str) -> Layer:
        setup, step = self.setup, self.step_for(source)
        recipe = step.recipe
        key = [recipe.before, step.command, recipe.env, network.public(recipe.setup_env), recipe.version]
        return setup.layer(
            [key, manifests, setup.ctx.trees.tags(setup.ctx.base)],
            lambda layer: self._fill(layer, source, step),
            ran=source,
            slot=f"project-{digest(setup.project.path)[:8]}",
            suits=lambda facts: self._suits(facts, source),
        )

    def _fill(self, layer: Layer, source: Source, step: RecipeStep) -> Facts:
        """Set a tree up. A patch's set-up never has both the network and the sensitive files."""
        setup, ctx = self.setup, self.setup.ctx
        ctx.say(f"Setting up {source.path or 'the project'}{'' if source is setup.base else ' with the patch'}")
        if source is setup.base:
            return self._run(layer, source, step)
        hidden, read = ctx.config.sensitive.paths, self.base.facts["read"]
        needed = [path for path in (setup.base.everything if read is None else read) if globs.matches(path, hidden)]
        if not needed and self._inherits(layer, step):
            generated.duplicate(self.base.folder, layer.folder)
        seen = setup.source(ctx.trees.without(source.tree, hidden))
        if not needed or seen.tree == source.tree:
            return self._run(layer, source, step, seen)
        # The base's set-up read sensitive files. What this one can download without them may serve it offline.
        facts, detail = None, ""
        for tree, online in ((seen, True), (source, False)):
            try:
                found = self._run(layer, source, step, tree, online=online)
            except SetupFailed as error:
                detail = detail or error.reason.detail
                continue
            # What is learned from a detected build decides what is downloaded next, so it may tell nothing new.
            if online or setup.project.setup or found["learned"] == self.base.facts.get("learned"):
                facts = found
        if facts is None:
            message = f"Set-up failed with the patch, perhaps for want of {listing(needed)}, which is sensitive."
            remedy = "A patch's set-up gets no sensitive file while online. Move what reads them to verify.build."
            raise SetupFailed(Reason(code="setup-failed", message=message, remedy=remedy, detail=detail))
        return facts

    def _inherits(self, layer: Layer, step: RecipeStep) -> bool:
        """Tell whether a layer starts as a duplicate of the base's.

        What a command of the project's installed does not, since it would hide a dependency that a patch removes,
        unless only the base could get it. The caches of known tools always do.
        """
        setup = self.setup
        harmless = not setup.project.setup or bool(step.recipe.seeds) or setup.has_credentials
        return step.inherit and harmless and layer.inside == self.base.inside and not self.base.facts.get("holds_code")

    def _run(
        self, layer: Layer, source: Source, step: RecipeStep, seen: Source | None = None, *, online: bool = True
    ) -> Facts:
        """Run the step in a checkout of `seen`, which is `source` or a part of it, and keep what it leaves."""
        setup, recipe, seen = self.setup, step.recipe, seen or source
        (layer.folder / "home").mkdir(exist_ok=True)
        trusted = step.credentials and setup.trusts(source)
        with places.scratch(setup.ctx.scratch) as folder:
            copy = check_out(setup.ctx, seen.tree, folder)
            settings = {**recipe.setup_env, **recipe.secret_env} if trusted else network.public(recipe.setup_env)
            command_env = step.command_env + command_env_of(setup, recipe, layer, copy, settings)
            variables = {"HOME": f"{layer.inside}/home", "SCHOOL_PARTIAL": f"{layer.inside}/{PARTIAL}"}
            command_env += CommandEnv(variables, mounts=[layer.mount(True), *copy.mounts])
            watch = inputs.ReadWatch(copy, seen)
            done = setup.run(
                ["sh", "-ec", f"{watch.first}{recipe.before}\n{step.command}"],
                command_env,
                cwd=f"{copy.inside}/{source.path}".rstrip("/"),
                online=online,
                credentials=trusted,
                owners=setup.trusts(source),
            )
            if not done.ok:
                shown = setup.project.setup or recipe.shown or recipe.command.partition("\n")[0]
                raise setup.failure(f"running `{one_line(shown, 120)}`", done, source)
            read, read_with_git = watch.paths(through_git=False), watch.paths(through_git=True)
            learned = step.inspect(layer, command_env, copy.inside)
            clean = ["sh", "-c", 'cd "$HOME" && rm -rf "$@" && find . ! -type d | head -n 1', "-", *_NOT_KEPT]
            home = bool(setup.run(clean, command_env, online=False).stdout.strip())
            places.remove(layer.home / "generated")
            facts = generated.keep(copy.folder, source, layer, recipe.folders) | learned | {"learned": digest(learned)}
        opaque = bool(setup.project.setup) or _generates(facts)
        facts |= {"home": home, "made_in": copy.inside, "read": read_with_git if opaque else read}
        return facts | {"inputs": self._fingerprint(facts, source) if opaque or recipe.follow_reads else None}


def teach_hosts(setup: SetUp, recipe: Recipe) -> None:
    """Let a patch's set-up reach the recipe's index."""
    setup.hosts.name(recipe.setup_env.values())
    if recipe.index_probe:
        empty = Copy("", Path(), "/tmp", Path(), "/tmp")
        settings = {**recipe.setup_env, **recipe.secret_env}
        script = f"{recipe.before}\n{recipe.index_probe}"
        setup.learn_indexes(script, lambda layer: command_env_of(setup, recipe, layer, empty, settings))


def _generates(facts: Facts) -> bool:
    """Tell whether a layer holds files that were made from more than the manifests."""
    return bool(facts["depends"] != "manifests")


def command_env_of(setup: SetUp, recipe: Recipe, layer: Layer, copy: Copy, more: Mapping[str, str]) -> CommandEnv:
    project = f"{copy.inside}/{setup.project.path}".rstrip("/")

    def expand(text: str) -> str:
        return text.replace("{layer}", layer.inside).replace("{side}", copy.side_inside).replace("{project}", project)

    tools = [Mount(tool, str(tool)) for tool in recipe.tools] if setup.ctx.sandbox.native else []
    env = {name: expand(value) for name, value in {**recipe.env, **more}.items()}
    return CommandEnv(env, [expand(folder) for folder in recipe.path], tools)
