"""Lines that tests miss, by JaCoCo's agent. The project's build needs no plugin for it."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator

from school_actions.core.text import lenient
from school_actions.languages.jvm import install
from school_actions.languages.jvm.sources import package_of
from school_actions.languages.jvm.toolchain import uses_maven
from school_actions.languages.running import coverage, edits, junit_xml
from school_actions.languages.running.base import Lines
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import Project
from school_actions.workspace.setup import SetUp
from school_actions.workspace.workspace import Workspace

_VERSION = "0.8.14"
_JARS = {"org.jacoco.agent": "runtime", "org.jacoco.cli": "nodeps"}  # each artifact, and its classifier
# The jars come as dependencies of a small plugin: the dependency plugin would first download fifty of its own.
_POM = """<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<build><plugins><plugin><artifactId>maven-clean-plugin</artifactId><version>3.4.0</version>
<dependencies>{}</dependencies></plugin></plugins></build></project>"""
_DEPENDENCY = """<dependency><groupId>org.jacoco</groupId><artifactId>{}</artifactId><version>{}</version>
<classifier>{}</classifier>
<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>"""
_MAVEN = "mvn -B -ntp -Dmaven.repo.local=all clean; mkdir jars; cp all/org/jacoco/*/*/*.jar jars"
_GRADLE = """repositories { mavenCentral() }
configurations { jars { transitive = false } }
dependencies { System.getenv('ARTIFACTS').split().each { jars it } }
tasks.register('fetch', Copy) { from configurations.jars; into 'jars' }"""
_CLASSES = ("target/classes", "build/classes/java/main", "build/classes/kotlin/main")
_SECONDS = 300


def jacoco(setup: SetUp) -> Layer:
    """Fetch the agent and the reporter with the project's build tool, once for all repositories."""
    if uses_maven(setup.base):
        pom = _POM.format("".join(_DEPENDENCY.format(name, _VERSION, kind) for name, kind in _JARS.items()))
        fetch = f"printf %s {shlex.quote(pom)} > pom.xml\n{_MAVEN}"
    else:
        artifacts = " ".join(f"org.jacoco:{name}:{_VERSION}:{kind}" for name, kind in _JARS.items())
        fetch = f"touch settings.gradle; printf %s {shlex.quote(_GRADLE)} > build.gradle\n"
        fetch += f"ARTIFACTS='{artifacts}' gradle --no-daemon fetch"

    def fill(layer: Layer) -> Facts:
        script = f'{install.reach_registry(setup)}\ncd "$(mktemp -d)"\n{fetch}\ncp jars/* {shlex.quote(layer.inside)}'
        done = setup.run(["sh", "-ec", script], CommandEnv(mounts=[layer.mount(True)]), credentials=True)
        if not done.ok:
            raise setup.failure("fetching JaCoCo", done)
        return {}

    return setup.layer(["jacoco", _VERSION], fill)


class JacocoMeter:
    def attach(self, workspace: Workspace, project: Project, files: Collection[str]) -> CommandEnv:
        packages = {package.replace("/", ".") for _, package in _places(workspace, files).values()}
        includes = ":".join(sorted(f"{package}.*".lstrip(".") for package in packages))
        options = f"destfile={coverage.report_path(workspace, 'jacoco.exec')},includes={includes}"
        agent = shlex.quote(f" -javaagent:{_jar(project, 'org.jacoco.agent')}={options}")
        return CommandEnv(prelude=f'export JAVA_TOOL_OPTIONS="${{JAVA_TOOL_OPTIONS:-}}"{agent}\n')

    def missed(self, workspace: Workspace, project: Project, files: Collection[str]) -> Lines | None:
        modules: dict[str, dict[str, str]] = defaultdict(dict)
        for path, (module, package) in _places(workspace, files).items():
            modules[module][posixpath.join(package, posixpath.basename(path))] = path
        found: dict[str, set[int]] = {}
        for number, (module, sources) in enumerate(modules.items()):
            report = _report(workspace, project, module, set(map(posixpath.dirname, sources)), f"jacoco-{number}.xml")
            try:
                found |= {sources[name]: lines for name, lines in _read(report) if name in sources}
            except ValueError:  # there is no report, or the tests have overwritten it
                return None
        return found


def _jar(project: Project, name: str) -> str:
    return f"{project.coverage_tool}/{name}-{_VERSION}-{_JARS[name]}.jar"


def _places(workspace: Workspace, files: Collection[str]) -> dict[str, tuple[str, str]]:
    """Return each source's module, and the folder of its package."""
    found = {}
    for path in files:
        package = package_of(lenient(edits.read(workspace, path) or b""))
        found[path] = re.split(r"(?:^|/)src/", path)[0], package.replace(".", "/")
    return found


def _report(workspace: Workspace, project: Project, module: str, packages: Collection[str], name: str) -> bytes:
    argv = ["java", "-XX:TieredStopAtLevel=1", "-jar", _jar(project, "org.jacoco.cli"), "report"]
    argv += [coverage.report_path(workspace, "jacoco.exec"), "--xml", coverage.report_path(workspace, name)]
    for folder in (posixpath.join(module, classes, package) for classes in _CLASSES for package in sorted(packages)):
        if (there := edits.within(workspace, folder.rstrip("/"))) and there.is_dir():
            argv += ["--classfiles", f"{workspace.inside}/{folder}"]
    done = workspace.run(argv, seconds=_SECONDS, project=project, services=False)
    return "".join(coverage.reports(workspace, name)).encode() if done.ok else b""


def _read(report: bytes) -> Iterator[tuple[str, set[int]]]:
    """Yield each source of which anything ran, as `package/File.java`, with the lines of which nothing did."""
    for package in junit_xml.parse(report).iter("package"):
        for source in package.iter("sourcefile"):
            lines = {int(line.get("nr", "")): line.get("ci") != "0" for line in source.iter("line")}
            if any(lines.values()) or not lines:
                name = posixpath.join(package.get("name", ""), source.get("name", ""))
                yield name, {number for number, ran in lines.items() if not ran}
