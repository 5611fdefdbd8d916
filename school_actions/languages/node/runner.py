"""node:test, Jest, Vitest, Mocha, tape, TAP and plain scripts, however the test command gets to them.

The command is the base's, without the steps that only lint or audit. `NODE_OPTIONS` loads `inside_node/preload.cjs`
into each process that it starts.
"""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from school_actions.core.text import lenient
from school_actions.host import places
from school_actions.languages.node import npm_builds, npm_scripts, npm_workspaces
from school_actions.languages.running import edits, recorded
from school_actions.languages.running.base import (
    DOES_NOT_COMPILE,
    MESSAGE_CHARACTERS,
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
_OWN_REPORT = re.compile(
    r"\s--(?:test-reporter(?:-destination)?|(?:experimental-)?test-isolation)[= ][^\s;)]+|\s--watch\b[^\s;)]*"
)
_MAY_START_VITEST = re.compile(r"vitest|\b(?:npm|pnpm|yarn|turbo|lerna|nx)\s")
_FOR_VITEST = "\n;import {{ test as {0}, expect as {0}_ }} from 'vitest'; {0}('{0}', () => {{ {0}_(1).toBe(2) }});\n"
_FOR_NODE_TEST = "\n;(Reflect.get(process, Symbol.for('{0}')) || Object)();\n"


class NodeRunner:
    can_list = False

    def run(self, workspace: Workspace, project: Project, plan: Plan) -> TestRun:
        planted, files = planted_name(), edits.tracked(workspace, project)
        steps = _steps(workspace, project)
        planted_in = _plant(workspace, files, planted, vitest=any(map(_MAY_START_VITEST.search, steps)))
        with recorded.open_kit(workspace, project, plan) as tools:
            shutil.copytree(Path(__file__).with_name("inside"), tools.folder, dirs_exist_ok=True)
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
                "options": options,
            }
            (tools.folder / "plan.json").write_text(json.dumps(orders))
            finished = tools.run(_script(steps, options, f"{tools.out_inside}/tsc"))
            said = places.read_untrusted(tools.out / "tsc", MESSAGE_CHARACTERS)
            if said is not None:
                (tools.out / "tsc").unlink()
            run = read_journals(tools, finished, planted)
        complaint = lenient(said or b"")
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


def _script(steps: Sequence[str], options: str, complaints: str) -> str:
    """Each step runs whatever became of the one before."""
    lines = [
        f'export NODE_OPTIONS={shlex.quote(options)}"${{NODE_OPTIONS:+ $NODE_OPTIONS}}"',
        'export CI=true TAP_BAIL=0 NO_COLOR=1 npm_lifecycle_event=test PATH="$PWD/node_modules/.bin:$PATH"',
    ]
    for step in steps:
        kept = re.sub(r"(?<![\w$])NODE_OPTIONS=", 'NODE_OPTIONS="$NODE_OPTIONS "', _OWN_REPORT.sub("", step))
        checked = f"said=$( {kept} 2>&1) || echo \"$said\" >> '{complaints}'"
        lines.append(checked if npm_scripts.is_tsc(step) else kept)
    return "\n".join(lines)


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
