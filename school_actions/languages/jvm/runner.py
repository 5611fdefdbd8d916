"""`mvn test` and `gradle test`, steered by variables, so that a script or wrapper around them is steered too.

One test that does not compile would stop all the others, so each round cuts such tests out of the copy for the next.
"""

import re
import shlex
from collections.abc import Mapping, Sequence

from school_actions.core.text import clip, lenient, without_colour
from school_actions.host import places
from school_actions.languages.jvm import PROFILE, install, reports
from school_actions.languages.jvm.sources import TestSources
from school_actions.languages.running import base, compiled, edits, recorded
from school_actions.languages.running.base import Picks, Plan, Result, RunFault, TestRun
from school_actions.languages.running.recorded import RecordedCommand
from school_actions.languages.running.watch import RESULT_BYTES
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_MOST_NAMED = 300
_OUTPUT_CHARACTERS = 20_000
_CRASH = re.compile(
    r"The forked VM terminated|There was an error in the forked process|Test Executor \d+' finished with non-zero"
    r"|Test process encountered an unexpected problem|Could not complete execution for Gradle Test Executor"
)
_FAILED_TESTS = re.compile(r"There are test failures|There were failing tests")
_OWN_SELECTION = re.compile(r"(?s)maven-surefire-plugin(?:(?!</plugin>).)*?<(?:exclude|include|suiteXmlFile)")


class JvmRunner:
    can_list = False
    picks: Picks = ("files",)

    def run(self, workspace: Workspace, project: Project, plan: Plan) -> TestRun:
        sources = TestSources(workspace, project)
        name = base.planted_name().removeprefix("test_").capitalize() + "Test"
        planted, classes = sources.plant(name), _selection(sources, project, plan)
        unloadable: dict[str, Result] = {}
        with recorded.open_kit(workspace, project, plan) as tools:
            for _ in range(compiled.ROUNDS):
                log, ok, fault = _round(tools, [*classes, name] if classes else [])
                errors = {} if ok or fault else reports.compiler_errors(log, workspace.inside)
                if not errors:
                    break
                if any(path not in sources.texts and path not in planted for path in errors):
                    return base.DOES_NOT_COMPILE.run(_shown(log))
                for path, lines in errors.items():
                    if path in planted:
                        edits.write(workspace, path, None)
                    else:
                        unloadable.setdefault(path, base.unloadable(path, _listed(path, lines)))
                        sources.cut_out(path, lines)
        try:
            results = reports.results_in(workspace, project, sources)
        except ValueError as error:
            return TestRun({}, f"a report of the tests cannot be read ({error})", _shown(log), "unreadable")
        tampered = base.take_planted(results, name, required=False)
        ending, problem = fault or _fault(log, ok, results) or ("complete", None)
        return TestRun(results | unloadable, problem, _shown(log), ending, tampered=tampered)


def _selection(sources: TestSources, project: Project, plan: Plan) -> list[str]:
    """Return the simple names of the classes to run, or none for all.

    To name a class is to overrule the project's own choice of tests, so then all are run.
    """
    files = list(plan.files or ())
    if project.configured or not all(path in sources.texts and re.fullmatch(PROFILE.collected, path) for path in files):
        return []
    for path in edits.tracked(sources.workspace, project) if files else ():
        if path.endswith("pom.xml") and _OWN_SELECTION.search(lenient(edits.read(sources.workspace, path) or b"")):
            return []
    names = sorted({name.rpartition(".")[2] for path in files for name in sources.classes_in(path)})
    return names if len(names) <= _MOST_NAMED else []


def _round(tools: RecordedCommand, classes: Sequence[str]) -> tuple[str, bool, RunFault | None]:
    """Run the test command. Returns what it printed, whether it succeeded, and why it was cut short."""
    project, file = tools.project, tools.out / "log"
    tools.out.chmod(0o700)
    places.remove(file)
    file.unlink(missing_ok=True)
    options = f"{install.ANY_SELECTION} {install.WITHOUT_CHECKS} -Dsurefire.skipAfterFailureCount=0 -Dstyle.color=never"
    patterns = ",".join(f"{name},{name}$*" for name in classes)
    options += f" -Dtest={patterns}" if classes else ""
    offline = " --offline" if not project.configured else ""
    finished = tools.run(
        f"exec > '{tools.out_inside}/log' 2>&1\n"
        f'export MAVEN_OPTS="$MAVEN_OPTS "{shlex.quote(options)} SCHOOL_JVM_GATE=1\n'
        f"export SCHOOL_JVM_CLASSES={shlex.quote(patterns)}\n{project.test}{offline}"
    )
    log = lenient(places.read_untrusted(file, RESULT_BYTES) or b"") + finished.output
    # Some builds of Maven colour their output unless they get -B.
    return without_colour(log), finished.ok, tools.cut_short(finished)


def _fault(log: str, ok: bool, results: Mapping[str, Result]) -> RunFault | None:
    if _CRASH.search(log) and re.search(r"BUILD FAIL|SurefireBooterForkException|Crashed tests:", log):
        return RunFault("crash", "the JVM that ran the tests ended early")
    if not ok and not (results and _FAILED_TESTS.search(log)):
        return RunFault("build", "the build fails, and not because a test does")
    return None


def _listed(path: str, lines: Mapping[int, str]) -> str:
    return "\n".join(f"{path}:{line}: {message}" for line, message in lines.items())


def _shown(log: str) -> str:
    return clip(log.strip(), _OUTPUT_CHARACTERS)
