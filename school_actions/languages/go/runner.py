"""`go test`, read through `-json`.

A test that panics ends all those of its package, so what it kept from running is run in a further round.
"""

import codecs
import io
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from school_actions.core.text import lenient
from school_actions.languages.parsed import syntax
from school_actions.languages.running import base, compiled, edits, recorded
from school_actions.languages.running.base import MESSAGE_CHARACTERS, Picks, Plan, Result, RunFault, Status, TestRun
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_MOST_NAMED = 1000  # in one -run
_STATUS: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_PACKAGE = re.compile(rb"(?m)^package \w+(?=[ \t\r]*(?:$|;|/[/*]))")
_TEST = re.compile(rb"(?m)^func ((?:Test|Example|Fuzz)\w*)\(")
_ERROR = re.compile(r"(?m)^(\S+\.go):(\d+):\d+: (.*)")
_PLANTED = '{}\n\nimport "testing"\n\nfunc {}(t *testing.T) {{ t.Error("must fail") }}\n'
_GO_TEST = """for word; do shift; case $word in
-failfast|--failfast|-json) ;; ./...) set -- "$@" {packages} ;; *) set -- "$@" "$word" ;; esac; done
go test -json -vet=off -count=1 -gcflags=-e "$@" {selection}"""


class GoRunner:
    can_list = False
    picks: Picks = ("files", "tests")

    def run(self, workspace: Workspace, project: Project, plan: Plan) -> TestRun:
        suite = _Suite(workspace, project, "Test" + base.planted_name().removeprefix("test"))
        suite.survey()
        names, folders = suite.selection(plan)
        with recorded.open_kit(workspace, project, plan) as tools:
            for _ in range(compiled.ROUNDS):
                last = compiled.run_round(tools, "go", suite.command(names, folders))
                known = len(suite.results)
                ended, said = suite.read(last.log)
                output = last.output(said)
                if last.fault:
                    return suite.outcome(output, last.fault)
                if suite.cut_out(said):
                    continue
                faults = list(suite.errors(said))
                if (not ended and not suite.results) or any(path in plan.changed for path, _, _ in faults):
                    return base.DOES_NOT_COMPILE.run(output)
                for path, line, message in faults:  # perhaps a caller of the changed code, perhaps an old fault
                    suite.broken(path, f"{path}:{line}: {message}")
                left = suite.unfinished(ended, said, names)
                if not left or len(suite.results) == known:
                    break
                names, folders = {name for _, name in left}, {folder for folder, _ in left}
        return replace(suite.outcome(output), other_step_failed=not last.ok)


@dataclass
class _Suite:
    workspace: Workspace
    project: Project
    planted: str
    homes: dict[tuple[str, str], str] = field(default_factory=dict)  # the file of each test, by folder and name
    modules: dict[str, str] = field(default_factory=dict)  # each module's folder
    results: dict[str, Result] = field(default_factory=dict)
    running: dict[str, list[str]] = field(default_factory=dict)  # with what each has printed

    def survey(self) -> None:
        """Find the tests, and plant one in each package that has any."""
        clauses = {}
        for path in edits.tracked(self.workspace, self.project):
            folder, name = posixpath.split(path)
            if name != "go.mod" and not name.endswith("_test.go"):
                continue
            data = (edits.read(self.workspace, path) or b"").removeprefix(codecs.BOM_UTF8)
            if name == "go.mod" and (module := re.search(r'(?m)^module\s+"?([^\s"]+)', lenient(data))):
                self.modules[module[1]] = folder
            elif clause := _PACKAGE.search(data):
                self.homes |= {(folder, test.decode()): path for test in _TEST.findall(data) if test != b"TestMain"}
                if b"go:build" not in data:
                    clauses[folder] = clause[0].decode()
        for folder, line in clauses.items():
            file = posixpath.join(folder, f"z{self.planted.lower()}_test.go")
            edits.write(self.workspace, file, _PLANTED.format(line, self.planted).encode())

    def selection(self, plan: Plan) -> tuple[set[str] | None, set[str] | None]:
        if plan.files is None or self.project.configured:
            return None, None
        # The test files of a package share their helpers, so a change to one reaches all.
        folders = {posixpath.dirname(path) for path in plan.files} & {folder for folder, _ in self.homes}
        nested = tuple(f"{folder}/" for folder in self.modules.values() if folder != self.project.path)
        folders = {folder for folder in folders if not f"{folder}/".startswith(nested)}
        names = {test.partition("::")[2].partition("/")[0] for test in plan.tests or ()}
        if not names and all(path in plan.names for path in plan.files):
            names = {name for named in plan.names.values() for name in named}
        return (names if names and "" not in names else None), folders or None

    def command(self, names: Collection[str] | None, folders: Collection[str] | None) -> str:
        here = self.project.path or "."
        chosen = [f"./{posixpath.relpath(folder or '.', here)}" for folder in sorted(folders or ())]
        selection = ""
        if names and len(names) <= _MOST_NAMED:
            selection = "-run " + shlex.quote(f"^({'|'.join([*sorted(names), self.planted])})$")
        return _GO_TEST.format(
            packages=shlex.join(chosen if chosen and not self.project.configured else ["./..."]), selection=selection
        )

    def read(self, log: bytes) -> tuple[dict[str, bool], str]:
        """Take the results in. Returns whether each package that ended had been built, and all else that was said."""
        ended, said = {}, []
        self.running = {}
        for line in io.BytesIO(log):
            event = compiled.event(line)
            action, name, printed = event.get("Action"), event.get("Test"), str(event.get("Output", ""))
            folder = self._folder(str(event.get("Package")))
            if not isinstance(name, str):
                said.append(printed if event else lenient(line))
                if action in ("pass", "fail"):
                    ended[folder] = not event.get("FailedBuild")
                continue
            test = f"{folder or '.'}::{name}"
            if action == "run":
                self.running[test] = []
            elif action in _STATUS:
                lines = self.running.pop(test, [])
                message = "".join(lines).strip() if action == "fail" else ""
                path, seconds = self.homes.get((folder, name.partition("/")[0])), event.get("Elapsed")
                took = seconds if isinstance(seconds, float | int) and "/" not in name else 0
                base.record(self.results, test, Result(_STATUS[action], path, message[:MESSAGE_CHARACTERS], took))
            elif len(self.running.get(test, ())) < 40 and not printed.lstrip().startswith(("===", "---")):
                self.running.get(test, []).append(printed.lstrip())
        return ended, "".join(said)

    def _folder(self, package: str) -> str:
        module = max((name for name in self.modules if f"{package}/".startswith(f"{name}/")), key=len, default="")
        return posixpath.join(self.modules.get(module, ""), package[len(module) :].lstrip("/")).rstrip("/")

    def errors(self, said: str) -> Iterator[tuple[str, int, str]]:
        for name, line, message in _ERROR.findall(said):
            yield posixpath.normpath(posixpath.join(self.project.path, name)), int(line), message

    def cut_out(self, said: str) -> bool:
        """Remove each declaration of a test file that does not compile. False if there is none."""
        faults: dict[str, dict[int, str]] = {}
        for path, line, message in self.errors(said):
            if path.endswith("_test.go"):
                faults.setdefault(path, {})[line - 1] = message
        changed = False
        for path, lines in faults.items():
            data = edits.read(self.workspace, path) or b""
            self.broken(path, "\n".join(f"{path}:{line + 1}: {message}" for line, message in lines.items()))
            whole = ("source_file", "import_declaration", "import_spec_list")
            nodes = syntax.walk(syntax.parse(path, data), lambda node: node.type in whole)  # noqa: B023
            faulty = [
                syntax.blank(data, node.start_byte, node.end_byte)
                for node in nodes
                if node.type not in (*whole, "package_clause")
                and node.is_named
                and any(node.start_point.row <= line <= node.end_point.row for line in lines)
            ]
            # An import that is no longer used may have stood alone.
            cut = re.sub(rb"(?m)^import\s*$", b"", syntax.splice(data, faulty))
            edits.write(self.workspace, path, cut)
            changed |= cut != data
        return changed

    def unfinished(self, ended: dict[str, bool], said: str, names: Collection[str] | None) -> list[tuple[str, str]]:
        """The tests of each package that did not get as far as the planted test, which comes last."""
        for test, printed in self.running.items():
            folder, _, name = test.partition("::")
            path = self.homes.get(("" if folder == "." else folder, name.partition("/")[0]))
            message = f"The test process ended in this test.\n{''.join(printed)}"
            self.results[test] = Result("failed", path, message[:MESSAGE_CHARACTERS])
        self.running = {}
        left = []
        for (folder, name), path in self.homes.items():
            done = any(f"{folder or '.'}::{each}" in self.results for each in (name, self.planted))
            if folder in ended and not done and (names is None or name in names):
                if any(test.startswith(f"{folder or '.'}::") for test in self.results):
                    left.append((folder, name))
                elif "-run" not in self.project.test and b"go:build" not in (edits.read(self.workspace, path) or b""):
                    self.broken(path, f"Its package ran no test.\n{said}")
        return left

    def broken(self, path: str, message: str) -> None:
        self.results.setdefault(path, base.unloadable(path, message))

    def outcome(self, output: str, fault: RunFault | None = None) -> TestRun:
        ran = any(result.status == "passed" for result in self.results.values())
        crashed = any(result.bad for test, result in self.results.items() if self.planted not in test)
        required = ran and not crashed and not fault and not self.project.configured
        tampered = base.take_planted(self.results, self.planted, required=required)
        running = next((test for test in self.running if self.planted not in test), None)
        ending, problem = fault or ("complete", None)
        return TestRun(self.results, problem, output, ending, running, tampered)
