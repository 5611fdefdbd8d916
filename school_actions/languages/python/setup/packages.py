"""A layer of packages from the index. No repository is in sight while it is filled, so any repository may share it."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from packaging.utils import canonicalize_name

from school_actions.host import places
from school_actions.host.process import Finished
from school_actions.languages.python.setup.needs import Needs
from school_actions.languages.python.setup.tools import PythonTools
from school_actions.repo.source import Source
from school_actions.sandbox.base import Mount
from school_actions.workspace import generated, network
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.setup import SetUp

_OUTAGE = re.compile(r"(?i)error sending request|failed to fetch|timed out|server error")


def only(*required: str) -> Needs:
    return Needs(sorted(required), [], [], [], {}, {})


def learn_indexes(setup: SetUp, tools: PythonTools) -> None:
    """Let a patch's set-up reach the index, even if the base's finds all that it needs on the disk."""
    if not network.no_index(setup.settings):
        install = ["uv", "pip", "install", "--no-config", "--no-cache", "--no-build", "-p", tools.python]
        script = f"unset UV_FIND_LINKS; {shlex.join(install)} --target /tmp/probe iniconfig"
        setup.learn_indexes(script, lambda layer: tools.command_env)


def packages(
    setup: SetUp,
    tools: PythonTools,
    needs: Needs,
    source: Source,
    *,
    on: Layer | None = None,
    without: Sequence[str] = (),
) -> Layer:
    """Install `needs`, on a duplicate of `on` if given, leaving out the packages that the project itself is."""

    def fill(layer: Layer) -> Facts:
        setup.ctx.say("Installing Python packages")
        if on:
            generated.duplicate(on.folder, layer.folder)
        with places.scratch(setup.ctx.scratch) as folder:
            for name, content in zip(needs.archives, setup.ctx.trees.blobs(needs.archives.values()), strict=True):
                (folder / name).write_bytes(content)
            (folder / "pins.txt").write_text("\n".join(needs.pins))
            (folder / "without.txt").write_text("\n".join(without))
            given = Mount(folder, setup.ctx.sandbox.place(folder, "/school/given"))
            command_env = tools.command_env + CommandEnv(mounts=[layer.mount(True), given])
            missing = _Installer(
                setup, tools, needs, source, command_env, f"{layer.inside}/venv", given.target
            ).install()
            return tools.finish(setup, layer, command_env) | {"missing": missing}

    key = [tools.python, tools.version, asdict(needs) | {"declared": None}, on and on.key, without]
    # What a patch asks for stays out of the cache, or patches could fill the disk.
    layer = setup.layer(key, fill, ran=None if source is setup.base else source)
    if missing := layer.facts["missing"]:
        setup.note("dependency-missing", f"These could not be installed, so some tests may fail: {', '.join(missing)}.")
    return layer


@dataclass
class _Installer:
    setup: SetUp
    tools: PythonTools
    needs: Needs
    source: Source
    command_env: CommandEnv
    venv: str
    given: str
    # Once anything of a patch's is installed or built, uv's own calls to Python could run it.
    touched: bool = False

    def install(self) -> list[str]:
        """Everything as pinned; failing that, as much as possible. Returns what is missing."""
        needs = self.needs
        made = self._run(
            ["uv", "venv", "--quiet", "--no-config", "--allow-existing", "-p", self.tools.python, self.venv]
        )
        if not made.ok:
            raise self.setup.failure("making a virtual environment", made)
        if self._add([*needs.required, *needs.wanted], pinned=True).ok:
            return []
        if needs.pins and self._add([*needs.required, *needs.wanted], pinned=False).ok:
            return []
        done = self._add(needs.required, pinned=False) if needs.required else made
        if not done.ok:
            raise self.setup.failure("installing the dependencies", done, self.source)
        have, missing = list(needs.required), []
        for wanted in sorted(needs.wanted, key=lambda text: name_in(text) != "pytest"):
            for attempt in dict.fromkeys((wanted, wanted if "://" in wanted else name_in(wanted))):
                if (done := self._add([*have, attempt], pinned=False)).ok:
                    have.append(attempt)
                    break
            else:
                if name_in(wanted) == "pytest":
                    raise self.setup.failure("installing pytest", done, self.source)
                missing.append(network.hide_logins(wanted))
        return missing

    def _add(self, requirements: Sequence[str], *, pinned: bool) -> Finished:
        setup = self.setup
        argv = ["uv", "pip", "install", "--quiet", "--no-config", "--no-cache", "-p", self.venv]
        argv += ["--no-index"] if network.no_index(setup.settings) else self.needs.options
        links = setup.settings.get("UV_FIND_LINKS", "").split(",") + ([self.given] if self.needs.archives else [])
        argv += [f"--find-links={link}" for link in links if link]
        argv += [f"--excludes={self.given}/without.txt"]
        constraints = setup.settings.get("UV_CONSTRAINT", "").split() + ([f"{self.given}/pins.txt"] if pinned else [])
        argv += [f"--constraints={file}" for file in constraints]
        trusted = setup.trusts(self.source)
        done = None
        plain = not any("://" in text for text in requirements)  # a repository's address is built to learn its name
        if setup.has_credentials and setup.trusts(setup.base) and plain and not (trusted or self.touched):
            # A wheel is only unpacked, so the credentials meet no code that the patch chose.
            done = self._run([*argv, "--only-binary=:all:", "--", *requirements], credentials=True)
        if done is None or not done.ok:
            done = self._run([*argv, "--", *requirements], credentials=trusted)
        if done.ended != "exit":
            raise setup.failure("installing the dependencies", done, self.source)
        if not done.ok and plain and _OUTAGE.search(done.stderr):
            # An index that is down says nothing of the patch, and nothing partial may be cached.
            raise setup.failure("installing the dependencies", done)
        self.touched = True
        return done

    def _run(self, argv: Sequence[str], credentials: bool = False) -> Finished:
        return self.setup.run(argv, self.command_env, credentials=credentials, owners=self.setup.trusts(self.source))


def name_in(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement)[0])
