"""Running the project's own tools, offline, to learn what its settings and its lock file mean. uv then installs."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from school_actions.host import places
from school_actions.languages.python.setup.manifests import LOCKS, Report, read_declared
from school_actions.languages.python.setup.packages import only, packages
from school_actions.languages.python.setup.requirements import Declared
from school_actions.languages.python.setup.tools import PythonTools
from school_actions.repo.source import Source, dig, table
from school_actions.workspace.command_env import CommandEnv, check_out
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.recipe import manifests_of
from school_actions.workspace.setup import SetUp

_READ = ("pyproject.toml", "/setup.cfg", "/tox.*", "/toxfile.py", "/hatch.toml", "/Pipfile*", *LOCKS)
_EXPORTS = {  # by lock file: the packages that read it, and the command that prints its versions
    "poetry.lock": (("poetry", "poetry-plugin-export"), "poetry export --all-extras --without-hashes --without-urls"),
    "pdm.lock": (("pdm",), "pdm export --no-hashes --no-extras"),
    "Pipfile.lock": (("pipenv",), "pipenv requirements --dev"),
}
_UV_EXPORT = "uv export --quiet --no-config --frozen --no-hashes --no-emit-local"
_QUIET = {"POETRY_VIRTUALENVS_CREATE": "false", "PDM_CHECK_UPDATE": "false", "PDM_USE_VENV": "false"}


def declared_by(setup: SetUp, tools: PythonTools, source: Source) -> Declared:
    """All that a tree asks for: in its manifests, in its CI, and as its tools read their settings."""
    if tools.complete or setup.project.setup:
        return read_declared(source, tools.markers)
    report = settings_report(setup, tools, source)
    declared = read_declared(source, tools.markers, report)
    declared.add("pin", _locked(setup, tools, source, declared, report))
    return declared


def settings_report(setup: SetUp, tools: PythonTools, source: Source) -> Report:
    manifest, report = source.toml("pyproject.toml"), Report()
    asked: dict[str, tuple[str, ...]] = {}
    if "tox.toml" in source or dig(manifest, "tool", "tox") or "[testenv" in source.text("tox.ini"):
        asked["tox"] = ("tox>=4.22,<5", "tox-uv" if tools.minor in ("3.8", "3.9") else "tox-uv-bare")
    if dig(manifest, "tool", "hatch", "envs") or dig(source.toml("hatch.toml"), "envs"):
        asked["hatch"] = ("hatch>=1.12,<2",)
    if table(manifest, "tool", "poetry").keys() & {"dependencies", "dev-dependencies", "group"}:
        asked["poetry"] = ("poetry-core<3",)
    for tool, needs in asked.items():
        if said := _run(setup, tools, source, needs, f"python -I - {tool}", f"{tool}'s settings"):
            report.take(json.loads(said.splitlines()[-1]))
    return report


def _locked(setup: SetUp, tools: PythonTools, source: Source, declared: Declared, report: Report) -> list[str]:
    """The lock file, as requirements with markers."""
    if "uv.lock" in source:
        # Groups that conflict cannot be exported together.
        chosen = shlex.join(f"--group={name}" for name in sorted(declared.groups))
        commands = [f"{_UV_EXPORT} --all-packages --all-extras --all-groups", f"{_UV_EXPORT} {chosen}", _UV_EXPORT]
        return _run(setup, tools, source, (), " || ".join(commands), "uv.lock").splitlines()
    for lock, (needs, command) in _EXPORTS.items():
        if lock in source:
            groups = [f"--with={name}" for name in report.defined if lock == "poetry.lock"]
            return _run(setup, tools, source, needs, f"{command} {shlex.join(groups)}", lock).splitlines()
    return []


def _run(setup: SetUp, tools: PythonTools, source: Source, needs: Sequence[str], command: str, what: str) -> str:
    """What a tool prints. One that fails on the base too is passed over; if the patch makes it fail, that raises."""

    def facts_of(tree: Source) -> Facts:
        key = [tools.version, needs, command, manifests_of(setup, tree, _READ)]
        if tree is not setup.base and key[-1] == manifests_of(setup, setup.base, _READ):
            tree = setup.base
        return setup.layer(key, lambda layer: fill(layer, tree), ran=tree).facts

    def fill(layer: Layer, tree: Source) -> Facts:
        around = tools.command_env + CommandEnv(_QUIET)
        if needs:
            tool = packages(setup, tools, only(*needs), setup.base)
            around += CommandEnv(path=[f"{tool.inside}/venv/bin"], mounts=[tool.mount()])
        with places.scratch(setup.ctx.scratch) as folder:
            hidden = () if tree is setup.base else setup.ctx.config.sensitive.paths  # what it prints is downloaded
            copy = check_out(setup.ctx, setup.ctx.trees.without(tree.tree, hidden), folder)
            done = setup.run(
                ["sh", "-c", command],
                around + CommandEnv(mounts=copy.mounts),
                cwd=f"{copy.inside}/{tree.path}".rstrip("/"),
                online=False,
                stdin=Path(__file__).with_name("ask_tool.py").read_bytes(),
            )
        if done.ended != "exit" or (not done.ok and tree is not setup.base and facts_of(setup.base)["ok"]):
            raise setup.failure(f"reading {what}", done, tree)
        return {"ok": done.ok, "said": done.stdout if done.ok else setup.redact(done.output)}

    facts = facts_of(source)
    if not facts["ok"]:
        setup.note(
            "settings-unread", f"The project's own tool cannot read {what}, so set-up did without.", facts["said"]
        )
    return str(facts["said"]) if facts["ok"] else ""
