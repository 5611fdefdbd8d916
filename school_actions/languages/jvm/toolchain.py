"""Which JDK and build tool a project asks for, and where machines keep theirs."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path

from packaging.specifiers import SpecifierSet

from school_actions.languages import ci
from school_actions.repo.source import Source
from school_actions.workspace.toolchains import pin_files
from school_actions.workspace.toolchains.installed import on_path
from school_actions.workspace.toolchains.model import Pin, Range, Tool, Toolchain, Version, at_least, dotted, version_in

_RELEASE = re.compile(
    r"<(?:maven\.compiler\.(?:release|source|target)|java\.version|release|source|target)>\s*([\d.]+)\s*<"
    r"|(?:(?:source|target)Compatibility|options\.release)[\s=.(]+(?:set\()?(?:JavaVersion\.VERSION_|['\"])?([\d._]+)"
)
_TOOLCHAIN = re.compile(r"(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*['\"]?(\d{1,3})")
_OPTIONAL = re.compile(r"(?s)<!--.*?-->|<profiles>.*?</profiles>")
_LAST_TO_COMPILE = {5: 8, 6: 11, 7: 19}  # the newest JDK that still compiles for an old release
_COMMON = 17  # releases below this are built by a newer JDK as a rule
_FILES = 200
_RUNNERS_MAVEN = (3, 9)


def uses_maven(source: Source) -> bool:
    return "pom.xml" in source or not source.named(r"^(?:build|settings)\.gradle(?:\.kts)?$")


def _read(text: str) -> Version:
    version = version_in(text.replace("_", "."))
    return version[1:] if version[:1] == (1,) else version


def build_files(source: Source) -> list[tuple[str, str]]:
    """List each path and text, without comments and profiles."""
    names = source.named(r"(?:^|/)pom\.xml$" if uses_maven(source) else r"\.gradle(?:\.kts)?$")
    names = sorted((name for name in names if "src/test/" not in name and "src/it/" not in name), key=len)
    return [(source.from_root(name), _OPTIONAL.sub("", text)) for name, text in source.texts(names[:_FILES])]


def _releases(source: Source) -> list[tuple[int, str]]:
    """Return each release that a module is compiled for, with the file that says so. The newest is first."""
    said = ((_read(a or b), name) for name, text in build_files(source) for a, b in _RELEASE.findall(text))
    found = [(version[0], name) for version, name in said if version and 0 < version[0] < 100]
    return sorted(found, key=lambda each: -each[0]) or [(0, "")]


def _pin(source: Source) -> Pin | None:
    for name, text in build_files(source):
        if found := _TOOLCHAIN.search(text):
            return Pin(name, found[1], (int(found[1]),))
    named = pin_files.named(source, (".java-version",), "java")
    if sdkman := re.search(r"(?m)^java\s*=\s*([\w.+-]{1,60})", source.text(".sdkmanrc")):
        named = named or (source.from_root(".sdkmanrc"), sdkman[1])
    if named:
        version = _read(re.sub(r"^[a-z]\w*-", "", named[1]))[:1]  # vendors number their updates in their own ways
        return Pin(*named, version, binding=bool(version))
    release, origin = _releases(source)[0]
    return Pin(origin, str(release), (release,), binding=False) if release >= _COMMON else None


def _range(source: Source) -> Range | None:
    releases = _releases(source)
    (release, origin), (oldest, its_origin) = releases[0], releases[-1]
    if (last := _LAST_TO_COMPILE.get(oldest, 0)) >= (first := max(8, release)):
        fits = SpecifierSet(f">={first},<{last + 1}")
        return Range(its_origin, f"{first} to {last}, to compile for {oldest}", [fits])
    return at_least(origin, (release,) if release else ())


def _default_jdk(environ: Mapping[str, str]) -> Path | None:
    home = environ.get("JAVA_HOME")
    return Path(home, "bin/javac").resolve() if home else on_path(environ, "javac")


def _jdk_label(home: Path) -> str:
    with contextlib.suppress(OSError):
        if (home / "bin/javac").exists():
            return (home / "release").read_text(errors="replace").partition("JAVA_VERSION=")[2]
    return ""


def _java_home(toolchain: Toolchain) -> dict[str, str]:
    return {"JAVA_HOME": str(toolchain.home)} if toolchain.home else {}


def _wrapper(source: Source, name: str) -> Pin | None:
    """The wrapper's own download is not used: a mirror of the package indexes seldom has it."""
    found = re.search(r"(?m)^distributionUrl.*-(\d+(?:\.\d+)+)[\w-]*-(?:bin|all)\.", source.text(name))
    return Pin(source.from_root(name), found[1], version_in(found[1]), binding=False) if found else None


def _maven_pin(source: Source) -> Pin | None:
    """Return the wrapper's version, or else that of GitHub's runners if CI calls theirs: plugins may insist on it."""
    if pin := _wrapper(source, ".mvn/wrapper/maven-wrapper.properties"):
        return pin
    called = any(command.words[0] == "mvn" for job in ci.jobs(source) for command in job)
    return Pin("the runner of its CI", dotted(_RUNNERS_MAVEN), _RUNNERS_MAVEN, binding=False) if called else None


def _maven_label(home: Path) -> str:
    """Debian names its links `3.x`, and the files that they lead to by the version."""
    return max((jar.resolve().name for jar in home.glob("lib/maven-core*.jar")), default="")


JAVA = Tool(
    title="Java",
    package="openjdk",
    ask=("javac", "-version"),
    default=_default_jdk,
    others=(
        "/usr/lib/jvm/*/bin/javac",
        "$RUNNER_TOOL_CACHE/Java_*/*/*/bin/javac",
        "~/.sdkman/candidates/java/*/bin/javac",
        "~/.gradle/jdks/*/bin/javac",
        "~/.jdks/*/bin/javac",
    ),
    parts=("bin", "conf", "include", "jmods", "jre", "lib", "release"),
    usual=(21,),
    pin=_pin,
    range=_range,
    ci_input="java-version",
    read=_read,
    label=_jdk_label,
    fetched_program="lib/jvm/bin/javac",
    variables=_java_home,
)
MAVEN = Tool(
    title="Maven",
    package="maven",
    ask=("mvn", "--version"),
    default=lambda environ: on_path(environ, "mvn"),
    others=("~/.sdkman/candidates/maven/*/bin/mvn",),
    parts=("bin", "boot", "lib", "conf/logging"),
    line=2,
    usual=(3,),
    pin=_maven_pin,
    label=_maven_label,
    fetched_program="opt/maven/bin/mvn",
    standalone=True,
)
GRADLE = Tool(
    title="Gradle",
    package="gradle",
    ask=("gradle", "--version"),
    default=lambda environ: on_path(environ, "gradle"),
    others=("~/.gradle/wrapper/dists/gradle-*/*/gradle-*/bin/gradle", "~/.sdkman/candidates/gradle/*/bin/gradle"),
    parts=("bin", "lib"),
    line=2,
    usual=(8,),
    pin=lambda source: _wrapper(source, "gradle/wrapper/gradle-wrapper.properties"),
    range=lambda source: at_least("The gate", (6, 1)),
    label=lambda home: max((jar.name for jar in home.glob("lib/gradle-launcher-*.jar")), default=""),
    standalone=True,
)


def tools(source: Source) -> list[Tool]:
    return [MAVEN if uses_maven(source) else GRADLE, JAVA]
