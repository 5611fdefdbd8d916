"""Lines that tests miss: by Jest or Vitest themselves (see `inside/lines.cjs`), and else by V8 and c8."""

from collections.abc import Collection

from school_actions.languages.base import inside
from school_actions.languages.node.install import registry_settings
from school_actions.languages.running import coverage
from school_actions.languages.running.base import Lines
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import Project
from school_actions.workspace.setup import SetUp
from school_actions.workspace.workspace import Workspace

_C8 = "c8@10.1.3"
_REPORT_SECONDS = 300


def install(setup: SetUp) -> Layer:
    def fill(layer: Layer) -> Facts:
        argv = ["npm", "install", "--prefix", layer.inside, "--ignore-scripts", "--no-audit", "--no-fund", _C8]
        around = CommandEnv({**registry_settings(setup), "npm_config_cache": "/tmp/npm"}, mounts=[layer.mount(True)])
        done = setup.run(argv, around, credentials=True)
        if not done.ok:
            raise setup.failure("installing c8", done)
        return {}

    return setup.layer(_C8, fill)


class NodeMeter:
    def attach(self, workspace: Workspace, project: Project, files: Collection[str]) -> CommandEnv:
        orders = "\n".join(
            [coverage.report_path(workspace, "lines"), *(f"{workspace.inside}/{path}" for path in files)]
        )
        (workspace.copy.side / "c8.json").write_text("{}")
        return CommandEnv({"NODE_V8_COVERAGE": coverage.report_path(workspace, "v8"), "SCHOOL_LINES": orders})

    def missed(self, workspace: Workspace, project: Project, files: Collection[str]) -> Lines | None:
        # V8's own offsets are of no use where a runner has transformed the code.
        if not (workspace.copy.side / "lines").exists():
            settings = coverage.report_path(workspace, "c8.json")  # in place of the project's own
            argv = ["node", f"{project.coverage_tool}/node_modules/c8/bin/c8.js", "report", "--reporter=lcovonly"]
            argv += ["--temp-directory", coverage.report_path(workspace, "v8"), "--exclude-after-remap"]
            argv += ["--reports-dir", coverage.report_path(workspace, "lines/c8"), "--config", settings]
            argv += ["--exclude=node_modules/**", *(f"--include={inside(project, path)}" for path in files)]
            workspace.run(argv, seconds=_REPORT_SECONDS, project=project, services=False)
        reports = coverage.reports(workspace, "lines/*/lcov.info")
        return coverage.read_lcov(workspace, project, reports) if reports else None
