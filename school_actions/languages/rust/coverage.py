"""Lines that tests miss, by the compiler's own instrumentation and the LLVM tools of its version."""

import re
from collections.abc import Collection, Iterator

from school_actions.core.records.gate import Reason
from school_actions.languages.parsed import syntax
from school_actions.languages.running import coverage
from school_actions.languages.running.base import Lines
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Layer
from school_actions.workspace.model import Project, SetupFailed
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchains import conda
from school_actions.workspace.workspace import Workspace

_SECONDS = 300
# Cargo starts it for the workspace's own crates alone, so no dependency is compiled again.
_WRAPPER = '#!/bin/sh\nexec "$@" -C instrument-coverage\n'
_REPORT = """tools=$1/bin side=$2; shift 2
"$tools/llvm-profdata" merge --failure-mode=all -o "$side/all.profdata" "$side"/profiles/*
find "$CARGO_TARGET_DIR" -path '*/deps/*' -type f -perm -u+x -newer "$side/instrument" |
    sed 's/.*/-object="&"/' > "$side/objects"
"$tools/llvm-cov" export -format=lcov -instr-profile="$side/all.profdata" "@$side/objects" -sources "$@" > "$side/lines"
"""


def llvm_tools(setup: SetUp) -> Layer:
    """Fetch the tools that read this compiler's profiles, once for all repositories."""
    said = setup.run(["rustc", "-vV"], CommandEnv(), online=False)
    major = re.search(r"(?m)^LLVM version: (\d+)", said.stdout)
    if not major:
        raise setup.failure("asking rustc for its version of LLVM", said)
    try:
        prefix = conda.install(setup.ctx, [f"llvm-tools={major[1]}"])
    except conda.NotFetched as error:
        raise SetupFailed(Reason(code="tool-missing", message="No LLVM tools.", detail=str(error))) from error
    return Layer(prefix.parent, str(prefix), {})


class RustMeter:
    def attach(self, workspace: Workspace, project: Project, files: Collection[str]) -> CommandEnv:
        wrapper = workspace.copy.side / "instrument"
        wrapper.write_text(_WRAPPER)
        wrapper.chmod(0o755)
        return CommandEnv(
            {
                "RUSTC_WORKSPACE_WRAPPER": coverage.report_path(workspace, "instrument"),
                "LLVM_PROFILE_FILE": coverage.report_path(workspace, "profiles/%m.profraw"),
            }
        )

    def missed(self, workspace: Workspace, project: Project, files: Collection[str]) -> Lines | None:
        sources = [f"{workspace.inside}/{path}" for path in files]
        argv = ["sh", "-ec", _REPORT, "-", project.coverage_tool or "", workspace.copy.side_inside, *sources]
        if not workspace.run(argv, seconds=_SECONDS, project=project, services=False).ok:
            return None
        reports = coverage.reports(workspace, "lines")
        missed, counted = (coverage.read_lcov(workspace, project, reports, ran=ran) for ran in (False, True))
        found = {}
        for path in files:
            source = workspace.ctx.trees.read(workspace.copy.tree, path) or b""
            found[path] = {*missed.get(path, ()), *_not_compiled(path, source, counted.get(path, set()))}
        return found


def _not_compiled(path: str, source: bytes, counted: set[int]) -> Iterator[int]:
    """Yield the lines of functions and macros that have no counter, as those for another system or feature."""
    for node in syntax.walk(syntax.parse(path, source)):
        if node.type in ("function_item", "macro_definition"):
            lines = range(node.start_point.row + 1, node.end_point.row + 2)
            if counted.isdisjoint(lines):
                yield from lines
