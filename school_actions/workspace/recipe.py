"""Set-up by one shell command: run in a checkout, cached by the manifests, and never given to another tree's code."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from school_actions.core.text import one_line
from school_actions.host import places
from school_actions.repo.source import Source
from school_actions.sandbox.base import Mount
from school_actions.workspace import generated, network
from school_actions.workspace.command_env import CommandEnv, Copy, check_out
from school_actions.workspace.layers import Facts, Layer, digest
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchain import Fit

_HOME_LITTER = (".cache/pip", ".cache/uv", ".cache/pypoetry", ".npm", ".netrc", ".npmrc", ".git-credentials")


@dataclass(frozen=True)
class Recipe:
    """In `env` and `path`, three names stand for folders.

    `{layer}`: filled by set-up, read-only afterwards. `{side}`: writable, empty at first, one per copy.
    `{project}`: the project's folder in the copy.
    """

    command: str  # run by `sh -ec` in the project's folder, unless verify.setup replaces it
    manifests: Sequence[str] = ()  # patterns of the files that decide what it installs
    env: Mapping[str, str] = field(default_factory=dict)  # for set-up and tests
    setup_env: Mapping[str, str] = field(default_factory=dict)  # the machine's registry; logins in URLs are dropped
    secret_env: Mapping[str, str] = field(default_factory=dict, repr=False)  # for set-up of the base alone
    test_env: Mapping[str, str] = field(default_factory=dict)  # such as the switch for offline mode
    path: Sequence[str] = ()
    tools: Sequence[Path] = ()  # a toolchain outside /usr, shown read-only at its own path; never a folder with logins
    folders: Sequence[str] = ("node_modules",)  # folders of dependencies inside the checkout, mounted read-only
    seeds: Sequence[str] = ()  # folders of {layer} that each copy gets a writable duplicate of, under {side}
    version: str = ""  # of the toolchain, so that an upgrade installs afresh
    before: str = ""  # shell that runs ahead of the command, configured or not


@dataclass(frozen=True)
class RecipeStep:
    """A command to run in a checkout, and what to learn from it before the checkout goes."""

    recipe: Recipe
    command: str
    command_env: CommandEnv = field(default_factory=CommandEnv)  # for set-up only
    inspect: Callable[[Layer, CommandEnv, str], Facts] = lambda layer, command_env, checkout: {}
    credentials: bool = True  # whether the base's run gets the index credentials
    inherit: bool = True  # whether another tree's layer starts as a duplicate of the base's


def install(
    setup: SetUp,
    recipe_for: Callable[[Source], Recipe],
    dependencies: Callable[[Source], Mapping[str, str]] | None = None,
) -> Fit:
    """`dependencies` lists what a source asks for, as {name: "name version"}, for the note on what a patch adds."""

    def step_for(source: Source) -> RecipeStep:
        recipe = recipe_for(source)
        return RecipeStep(recipe, setup.project.setup or recipe.command)

    layered = Layered(setup, step_for, lambda source: manifests_of(setup, source, recipe_for(setup.base).manifests))
    if setup.candidate and dependencies:
        setup.note_dependencies(dependencies(setup.base), dependencies(setup.candidate))
    recipe = recipe_for(setup.candidate or setup.base)

    def fit(copy: Copy) -> CommandEnv:
        layer, command_env = layered.furnish(copy, layered.newest)
        for seed in recipe.seeds:
            generated.duplicate(layer.folder / seed, copy.side / seed)
        return command_env + _around(setup, recipe, layer, copy, recipe.test_env)

    return fit


def manifests_of(setup: SetUp, source: Source, patterns: Sequence[str]) -> str:
    """A digest of the manifests, and of any file that the configured command names."""
    words = re.findall(r"[\w./-]+", setup.project.setup or "")
    names = {*source.matching(*patterns), *(word for word in words if word in source)}
    return digest([(name, source.everything[source.from_root(name)].oid) for name in sorted(names)])


class Layered:
    """The layers of one step: the base's, the candidate's, and those of any tree whose generated files differ."""

    def __init__(
        self, setup: SetUp, step_for: Callable[[Source], RecipeStep], manifests: Callable[[Source], str]
    ) -> None:
        self.setup, self.step_for, self.manifests = setup, step_for, manifests
        self.base_manifests = manifests(setup.base)
        self.base = self._obtain(setup.base, self.base_manifests, "")
        if not self._suits(self.base, setup.base):
            self.base = self._obtain(setup.base, self.base_manifests, self._inputs(setup.base))
        self.newest = self.layer_for(setup.candidate) if setup.candidate else self.base

    def layer_for(self, source: Source) -> Layer:
        manifests = self.manifests(source)
        if manifests == self.base_manifests and self._suits(self.base, source):
            return self.base
        layer = self._obtain(source, manifests, self._inputs(source))
        if self._suits(layer, source):
            return layer
        return self._obtain(source, manifests, generated.inputs("tree", source))

    def furnish(self, copy: Copy, layer: Layer | None = None) -> tuple[Layer, CommandEnv]:
        """Give a copy its generated files, from `layer` if they suit its tree and else from that tree's own."""
        source = self.setup.source(copy.tree)
        if layer is None or not self._suits(layer, source):
            try:
                layer = self.layer_for(source)
            except SetupFailed:
                # The candidate's own failure was raised earlier. This is a mixture, whose tests will show the lack.
                if self.base.facts.get("holds_code"):
                    raise
                layer = self.base
        mounts = generated.restore(layer, copy, self.setup.ctx.sandbox, files=self._suits(layer, source))
        env = {}
        if layer.facts["home"]:
            generated.duplicate(layer.folder / "home", copy.side / "home")
            env["HOME"] = f"{copy.side_inside}/home"
        return layer, CommandEnv(env, mounts=[layer.mount(), *mounts])

    def _can_pass_on(self, layer: Layer) -> bool:
        return layer.inside == self.base.inside and not self.base.facts.get("holds_code")

    def _inputs(self, source: Source) -> str:
        return generated.inputs(self.base.facts["depends"], source)

    @staticmethod
    def _suits(layer: Layer, source: Source) -> bool:
        return bool(layer.facts["inputs"] == generated.inputs(layer.facts["depends"], source))

    def _obtain(self, source: Source, manifests: str, inputs: str) -> Layer:
        step = self.step_for(source)
        recipe = step.recipe
        key = [recipe.before, step.command, recipe.env, network.public(recipe.setup_env), recipe.version]
        slot = f"project-{digest(self.setup.project.path)[:8]}"
        return self.setup.layer(
            [key, manifests, inputs], lambda layer: self._fill(layer, source, step), ran=source, slot=slot
        )

    def _fill(self, layer: Layer, source: Source, step: RecipeStep) -> Facts:
        setup, recipe, ctx = self.setup, step.recipe, self.setup.ctx
        ctx.say(f"Setting up {source.path or 'the project'}{'' if source is setup.base else ' with the patch'}")
        if source is not setup.base and step.inherit and self._can_pass_on(layer):
            generated.duplicate(self.base.folder, layer.folder)
        (layer.folder / "home").mkdir(exist_ok=True)
        trusted = step.credentials and setup.trusts(source)
        with places.scratch(ctx.scratch) as folder:
            copy = check_out(ctx, source.tree, folder)
            settings = {**recipe.setup_env, **recipe.secret_env} if trusted else network.public(recipe.setup_env)
            command_env = step.command_env + _around(setup, recipe, layer, copy, settings)
            command_env += CommandEnv({"HOME": f"{layer.inside}/home"}, mounts=[layer.mount(True), *copy.mounts])
            cwd = f"{copy.inside}/{source.path}".rstrip("/")
            done = setup.run(
                ["sh", "-ec", f"{recipe.before}\n{step.command}"], command_env, cwd=cwd, credentials=trusted
            )
            if not done.ok:
                shown = setup.project.setup or recipe.command
                raise setup.failure(f"running `{one_line(shown, 120)}`", done, source)
            learned = step.inspect(layer, command_env, copy.inside)
            litter = ["sh", "-c", 'cd "$HOME" && rm -rf "$@" && find . ! -type d | head -n 1', "-", *_HOME_LITTER]
            home = bool(setup.run(litter, command_env, online=False).stdout.strip())
            facts = generated.keep(copy.folder, source, layer, recipe.folders) | learned
        return facts | {"home": home, "made_in": copy.inside, "inputs": generated.inputs(facts["depends"], source)}


def _around(setup: SetUp, recipe: Recipe, layer: Layer, copy: Copy, more: Mapping[str, str]) -> CommandEnv:
    project = f"{copy.inside}/{setup.project.path}".rstrip("/")

    def expand(text: str) -> str:
        return text.replace("{layer}", layer.inside).replace("{side}", copy.side_inside).replace("{project}", project)

    tools = [Mount(tool, str(tool)) for tool in recipe.tools] if setup.ctx.sandbox.native else []
    env = {name: expand(value) for name, value in {**recipe.env, **more}.items()}
    return CommandEnv(env, [expand(folder) for folder in recipe.path], tools)
