"""The tests of any known runner, and plain scripts, however the test command gets to them.

The command is the base's, without the steps that only lint or audit. `NODE_OPTIONS` loads `inside/preload.cjs`
into each process that it starts.
"""

import json
import os
import re
import shlex
import shutil
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from school_actions.core.text import lenient
from school_actions.host import places
from school_actions.languages.node import npm_builds, npm_scripts, npm_workspaces, shell
from school_actions.languages.roles import role_of_path
from school_actions.languages.running import edits, recorded
from school_actions.languages.running.base import (
    DOES_NOT_COMPILE,
    MESSAGE_CHARACTERS,
    Picks,
    Plan,
    Result,
    TestRun,
    planted_name,
)
from school_actions.languages.running.journal import read_journals
from school_actions.repo.source import Source
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_VITEST_FILE = re.compile(r"\.(?:test|spec)\.[cm]?[jt]sx?$")
_MAY_START_VITEST = re.compile(r"vitest|\b(?:npm|pnpm|yarn|bun|turbo|lerna|nx)\s")
_FOR_VITEST = "\n;import {{ test as {0}, expect as {0}_ }} from 'vitest'; {0}('{0}', () => {{ {0}_(1).toBe(2) }});\n"
_FOR_BUN = "\n;require('bun:test').test('{0}', () => {{ require('bun:test').expect(1).toBe(2) }});\n"
_FOR_AVA = "\n;{1}('{0}', (t) => {{ t.is(1, 2) }});\n"
_IMPORTS_AVA = re.compile(
    r"""(?m)^(?:import (\w+)(?:, *\{[^}]*\})? from ['"]ava['"]|(?:const|var|let) (\w+) = require\(['"]ava['"]\))"""
)
_FOR_NODE_TEST = "\n;(Reflect.get(process, Symbol.for('{0}')) || Object)();\n"
STEP = "step::"  # starts the id of a step that is judged by its exit code alone


class NodeRunner:
    can_list = False
    picks: Picks = ("files",)

    def run(self, workspace: Workspace, project: Project, plan: Plan) -> TestRun:
        planted, files = planted_name(), edits.tracked(workspace, project)
        steps = _steps(workspace, project)
        if plan.files:
            steps = shell.steps_for(steps, plan.files, Source(workspace.ctx.trees, workspace.copy.tree, project.path))
        planted_in = _plant(workspace, files, planted, vitest=any(map(_MAY_START_VITEST.search, steps)))
        with recorded.open_kit(workspace, project, plan) as tools:
            shutil.copytree(Path(__file__).with_name("inside"), tools.folder, dirs_exist_ok=True)
            # Vite refuses to transform a file from outside the project, but leaves one in such a folder to Node.
            (tools.folder / "node_modules").mkdir()
            (tools.folder / "vitest.mjs").rename(tools.folder / "node_modules/vitest.mjs")
            options = f'--require "{tools.inside}/preload.cjs"'
            if planted_in or any(re.search(r"--test\b|borp", step) for step in steps):
                options += f' --test-reporter "{tools.inside}/node_test.cjs"'
            orders = {
                "root": workspace.inside,
                "out": tools.out_inside,
                "files": None if plan.files is None else list(plan.files),
                "changed": list(plan.changed),
                "planted": planted,
                "plantedIn": planted_in,
                "helpers": _helpers(files, steps),
                "options": options,
            }
            (tools.folder / "plan.json").write_text(json.dumps(orders))
            for name, program in shell.STAND_INS.items():
                tools.add_program(f"bin/{name}", program.replace("OURS", shlex.quote(options)))
            pnp = (workspace.folder / project.path / ".pnp.cjs").exists()
            finished = tools.run(shell.script(steps, options, tools.inside, tools.out_inside, plug_and_play=pnp))
            complaint, unrecorded = (_take(tools.out / name) for name in ("tsc", "steps"))
            run = read_journals(tools, finished, planted)
        if run.ending == "complete" and plan.files is None:
            run.results.update(_by_exit_code(steps, unrecorded))
        ran = any(not result.whole for result in run.results.values())
        if complaint and not ran and not run.tampered and run.ending in ("complete", "unstarted"):
            return DOES_NOT_COMPILE.run(complaint)
        return replace(run, results=_at_their_sources(run.results, files), complaint=complaint)


def _steps(workspace: Workspace, project: Project) -> list[str]:
    """The base's steps. A runner that the tree's own scripts add comes after them, since it may name a new file."""
    trees = workspace.ctx.trees
    base, own = (Source(trees, tree, project.path) for tree in (workspace.ctx.base, workspace.copy.tree))
    steps = npm_scripts.steps(project.test, base.json("package.json"), npm_workspaces.members(base))
    if not project.build and not project.configured and (builds := npm_builds.needed(base, own, steps)):
        steps = list(dict.fromkeys([*builds, *steps]))
    added = npm_scripts.steps(project.test, own.json("package.json"), npm_workspaces.members(own))
    return steps + [step for step in added if step not in steps and npm_scripts.runs_tests(step)]


def _take(file: Path) -> str:
    """Read and remove what the script wrote among the journals."""
    said = places.read_untrusted(file, MESSAGE_CHARACTERS)
    if said is not None:
        file.unlink()
    return lenient(said or b"")


def _by_exit_code(steps: Sequence[str], unrecorded: str) -> dict[str, Result]:
    """A step whose runner has no recorder counts as one test, so that a break in its tests is not overlooked."""
    codes = dict(re.findall(r"(?m)^(\d+) (\d+)$", unrecorded))
    results = {}
    for number, step in enumerate(steps):
        if code := codes.get(str(number)):
            result = Result("passed") if code == "0" else Result("failed", message=f"Exit code {code}.")
            results[STEP + " ".join(npm_scripts.in_member(step)).strip()] = result
    return results


def _helpers(files: Sequence[str], steps: Sequence[str]) -> list[str]:
    """The scripts that tests may start, and that are no tests themselves unless a step names them."""
    named = " ".join(steps)
    return [path for path in files if role_of_path(path) == "support" and PurePosixPath(path).stem not in named]


def _plant(workspace: Workspace, files: Sequence[str], name: str, *, vitest: bool) -> list[str]:
    """Add the planted test to the end of each test file. Returns the files of node:test."""
    found = []
    for path in filter(npm_scripts.TEST_FILE.search, files):
        text = edits.read(workspace, path) or b""
        if re.search(rb"""(?:from|require\(|import\()\s*['"]node:test['"]""", text):
            edits.write(workspace, path, text + _FOR_NODE_TEST.format(name).encode())
            found.append(path)
        elif vitest and _VITEST_FILE.search(path) and re.search(rb"""from\s*['"]vitest['"]""", text):
            edits.write(workspace, path, text + _FOR_VITEST.format(name).encode())
        elif role_of_path(path) == "test" and re.search(rb"""['"]bun:test['"]""", text):
            edits.write(workspace, path, text + _FOR_BUN.format(name).encode())
        elif role_of_path(path) == "test" and (ava := _IMPORTS_AVA.search(lenient(text))):
            # AVA refuses two tests of one title, and one test file may import another.
            title = f"{name} {zlib.crc32(os.fsencode(path))}"
            edits.write(workspace, path, text + _FOR_AVA.format(title, ava[1] or ava[2]).encode())
    return found


def _at_their_sources(results: dict[str, Result], files: Sequence[str]) -> dict[str, Result]:
    """A test that ran from its compiled copy belongs to the file that a patch would change."""
    known, stems = set(files), dict[str, list[str]]()
    for path in filter(npm_scripts.TEST_FILE.search, files):
        stems.setdefault(PurePosixPath(path).stem, []).append(path)

    def source_of(path: str) -> str:
        def shared(other: str) -> int:
            return len(set(PurePosixPath(other).parts) & set(PurePosixPath(path).parts))

        return max(stems.get(PurePosixPath(path).stem, [path]), key=shared)

    return {
        test: replace(result, path=source_of(result.path)) if result.path and result.path not in known else result
        for test, result in results.items()
    }
