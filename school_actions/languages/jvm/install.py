"""Maven and Gradle: set-up runs the real build with no test selected, and keeps only what that downloads."""

import contextlib
import re
import shlex
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from school_actions.languages.jvm import PROFILE, checks
from school_actions.languages.jvm.toolchain import uses_maven
from school_actions.languages.roles import role_in
from school_actions.repo.source import Source
from school_actions.workspace import network, recipe
from school_actions.workspace.command_env import Activate
from school_actions.workspace.model import Project
from school_actions.workspace.setup import SetUp

_INSIDE = Path(__file__).with_name("inside")
_MANIFESTS = (
    "pom.xml", "**/.mvn/**", "*.gradle", "*.gradle.kts", "gradle.properties", "*.versions.toml", "*.lockfile",
    "**/gradle/wrapper/**", "**/buildSrc/**", "**/build-logic/**",
)  # fmt: skip
# A short build gains nothing from the optimising compiler. Without it, javac's frames need a larger stack.
_QUICK_START = "-XX:TieredStopAtLevel=1 -Xss16m"
# Plugins that judge the sources are checks. Run with the tests, they would object to the gate's edits of the copy.
_CHECKERS = (
    "rat", "checkstyle", "pmd", "cpd", "spotbugs", "spotless.check", "spotless.apply", "license", "enforcer", "fmt",
    "formatter", "impsort", "ktlint", "detekt", "jacoco", "animal.sniffer", "japicmp", "spring-javaformat",
)  # fmt: skip
WITHOUT_CHECKS = " ".join(f"-D{plugin}.skip=true" for plugin in _CHECKERS)
ANY_SELECTION = "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false -Dmaven.test.failure.ignore=true"
_NO_TEST = "schoolSelectsNoTest"
_GRADLE_PROPERTIES = """org.gradle.daemon=false
org.gradle.configuration-cache=false
org.gradle.vfs.watch=false
org.gradle.welcome=never
kotlin.compiler.execution.strategy=in-process
"""
# Maven needs none: every build of the base downloads its plugins.
_GRADLE_PROBE = """mkdir probe && cd probe && touch settings.gradle
echo "plugins { id 'java' }; repositories { mavenCentral() }" > build.gradle
echo "dependencies { implementation 'org.opentest4j:opentest4j:1.3.0' }" >> build.gradle
gradle dependencies --configuration compileClasspath"""


def test_command(source: Source) -> str | None:
    if not any(role_in(PROFILE, path) == "test" for path in source.named(r"\.(?:java|kt)$")):
        return None
    if uses_maven(source):
        return "mvn -B test" if "pom.xml" in source else None
    # An Android build needs an SDK that no package index has.
    return None if source.named(r"(?:^|/)src/main/AndroidManifest\.xml$") else "gradle test"


def _program(test: str, source: Source) -> str:
    """Return the build tool: the project's wrapper if the config's command starts that."""
    plain, wrapper = ("mvn", "./mvnw") if uses_maven(source) else ("gradle", "./gradlew")
    return wrapper if wrapper in test else plain


def refine(setup: SetUp) -> Project:
    """Complete a configured set-up, and read the build tool's own reports with its own runner."""
    project = setup.project
    if project.setup and "pom.xml" in setup.base:
        project = replace(project, setup=f"{project.setup}\n({_maven_fetch(setup)}) || true")
    return replace(project, junit=None) if re.search(r"surefire-reports|test-results", project.junit or "") else project


def install(setup: SetUp) -> Activate:
    made = _maven(setup) if uses_maven(setup.base) else _gradle(setup)
    return recipe.install(setup, lambda source: made, _dependencies)


def _maven_fetch(setup: SetUp) -> str:
    mvn = f"{_program(setup.project.test, setup.base)} -B -ntp"
    # Surefire fetches a framework's provider only once it has found a test class, so `go-offline` is not enough.
    build = f"{mvn} test '-Dtest=*#{_NO_TEST}' {ANY_SELECTION} {WITHOUT_CHECKS} -Dmaven.compiler.failOnError=false"
    return f"{_in_a_duplicate(setup)}; {build}\n{_rehearsal(setup)}"


def _maven(setup: SetUp) -> recipe.Recipe:
    # A configured set-up may install into the repository in HOME, of which each copy gets a duplicate.
    repository = "" if setup.project.setup else " -Dmaven.repo.local={layer}/maven"
    return recipe.Recipe(
        _maven_fetch(setup) if "pom.xml" in setup.base else "true",
        _MANIFESTS,
        env={"MAVEN_OPTS": _QUICK_START + repository},
        setup_env={"SCHOOL_JVM_FETCH": "{side}/build"},
        test_env={"MAVEN_ARGS": "--offline"},
        folders=(),
        before=reach_registry(setup),
        shown="mvn test, with no test selected",
        follow_reads=bool(setup.project.setup),
    )


def _gradle(setup: SetUp) -> recipe.Recipe:
    gradle = f"{_program(setup.project.test, setup.base)} --console=plain"
    script = shlex.quote((_INSIDE / "school.gradle").read_text())
    own = re.search(r"(?m)^org\.gradle\.jvmargs\s*=(.*[^\\\s])\s*$", setup.base.text("gradle.properties"))
    properties = f"{_GRADLE_PROPERTIES}org.gradle.jvmargs={own[1] if own else '-Xmx1g'} {_QUICK_START}\n"
    configure = f"""mkdir -p "$GRADLE_USER_HOME/init.d"
printf %s {script} > "$GRADLE_USER_HOME/init.d/school.gradle"
printf %s {shlex.quote(properties)} > "$GRADLE_USER_HOME/gradle.properties"
"""
    # What does not compile is for the tests to report.
    build = f'{gradle} schoolFetch\nSCHOOL_JVM_CLASSES={_NO_TEST} {gradle} test --continue || touch "$SCHOOL_PARTIAL"'
    tidy = 'rm -rf "$GRADLE_USER_HOME/daemon" "$GRADLE_USER_HOME/.tmp"'
    return recipe.Recipe(
        "\n".join([_in_a_duplicate(setup), build, _rehearsal(setup), tidy]),
        _MANIFESTS,
        env={"GRADLE_OPTS": _QUICK_START},
        setup_env={"GRADLE_USER_HOME": "{layer}/gradle", "SCHOOL_JVM_FETCH": "{side}/build"},
        test_env={"GRADLE_USER_HOME": "{side}/gradle", "SCHOOL_JVM_OFFLINE": "1"},
        folders=(),
        seeds=("gradle",),
        before=reach_registry(setup) + configure,
        follow_reads=bool(setup.project.setup),
        index_probe=_GRADLE_PROBE,
        shown="gradle test, with no test selected",
    )


def reach_registry(setup: SetUp) -> str:
    """Return shell that gives the build tool this machine's proxy, certificates and mirrors."""
    script = (_INSIDE / "network.sh").read_text()
    if mirrors := _mirrors(Path(setup.ctx.environ.get("HOME", "/"), ".m2/settings.xml")):
        script += f'mkdir -p "$HOME/.m2"; printf %s {shlex.quote(mirrors)} > "$HOME/.m2/settings.xml"\n'
    return script


def _rehearsal(setup: SetUp) -> str:
    """Return shell that runs the checks and a configured test command once, for the plugins that they download."""
    project, named = setup.project, setup.configured_checks
    commands = [each.command for each in checks.declared(setup.base)] if named is None else list(named.values())
    commands += [project.test] if project.configured else []
    options = f"-Dtest=*#{_NO_TEST} -Dit.test={_NO_TEST} -Dfailsafe.failIfNoSpecifiedTests=false {ANY_SELECTION}"
    script = f'export MAVEN_OPTS="$MAVEN_OPTS {options}" SCHOOL_JVM_CLASSES={_NO_TEST}'
    for command in commands:
        if re.search(rf"\b(?:{PROFILE.programs}) ", command):
            script += f"\nsh -c {shlex.quote(re.sub(r' (?:-o|--offline)(?= |$)', '', command))} || true"
    return script


def _in_a_duplicate(setup: SetUp) -> str:
    """Return shell that moves to a duplicate of the checkout, so that no compiled class is kept for another tree."""
    path = setup.project.path
    top = "/".join(".." for _ in path.split("/")) if path else "."
    return f'cp -R {top} "$SCHOOL_JVM_FETCH"; cd "$SCHOOL_JVM_FETCH"/{shlex.quote(path)}'


def _mirrors(file: Path) -> str:
    """Return settings that hold this machine's mirrors and none of its logins, or "" if it has none."""
    settings = ElementTree.Element("settings")
    mirrors = ElementTree.SubElement(settings, "mirrors")
    with contextlib.suppress(OSError, ElementTree.ParseError):
        for mirror in ElementTree.parse(file).iterfind("{*}mirrors/{*}mirror"):
            kept = ElementTree.SubElement(mirrors, "mirror")
            for name in ("id", "mirrorOf", "url"):
                ElementTree.SubElement(kept, name).text = network.hide_logins(mirror.findtext(f"{{*}}{name}", ""))
    return ElementTree.tostring(settings, encoding="unicode") if len(mirrors) else ""


def _dependencies(source: Source) -> dict[str, str]:
    found = {}
    for _, text in source.texts(source.matching("pom.xml", "*.gradle", "*.gradle.kts", "*.versions.toml")[:200]):
        for block in re.findall(r"(?s)<dependency>(.{0,2000}?)</dependency>", text):
            parts = dict(reversed(re.findall(r"<(groupId|artifactId|version)>\s*([^<\s]*)", block)))
            name = f"{parts.get('groupId')}:{parts.get('artifactId')}"
            found[name] = f"{name} {parts.get('version', '')}".strip()
        for name, version in re.findall(r"""['"]([\w-]+\.[\w.-]+:[\w.-]+)(?::([^'"\s]+))?['"]""", text):
            found[name] = f"{name} {version}".strip()
    return found
