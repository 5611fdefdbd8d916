"""The plugins by which a Maven or Gradle build judges its sources."""

import re

from school_actions.core.text import lenient
from school_actions.languages.base import Edit
from school_actions.languages.invocations import Invocations
from school_actions.languages.jvm.toolchain import build_files, uses_maven
from school_actions.repo.source import Source
from school_actions.workspace.model import Check

SETTINGS = (
    "checkstyle*.xml",
    "*suppressions.xml",
    "pmd*.xml",
    "spotbugs*.xml",
    "detekt*.yml",
    "**/config/checkstyle/**",
)
_CHECKERS = r"spotless|checkstyle|pmd|spotbugs|apache-rat|ktlint|kotlinter|detekt|fmt|formatter|license|animal-sniffer"
_PLUGIN = re.compile(rf"(?s)<plugin>(?:(?!</plugin>).){{0,300}}?<artifactId>(?:maven-)?(?:{_CHECKERS})-.*?</plugin>")
_GOAL = re.compile(rf"(?<![\w.:-])(?:{_CHECKERS}):(?:check|cpd-check|validate)\b")
_BUILD = re.compile(r"(?s)<build>.*</build>")


def declared(source: Source) -> list[Check]:
    """List the goals that CI or the default goal names, and the life cycle if such a plugin is bound to it."""
    text = "\n".join(text for _, text in build_files(source))
    if not uses_maven(source):
        applied = re.search(
            rf"(?m)^\s*(?:id|alias|apply|plugins)\b.*\b(?:{_CHECKERS})\b|^\s*(?:checkstyle|pmd)\s*$", text
        )
        return [Check("gradle check", "gradle check --exclude-task test")] if applied else []
    called = [words for words in Invocations(source).commands if words[0].removeprefix("./") in ("mvn", "mvnw")]
    said = [*map(" ".join, called), *re.findall(r"<defaultGoal>([^<]*)", text)]
    goals = list(dict.fromkeys(_GOAL.findall(" ".join(said))))
    if any("<execution>" in plugin for plugin in _PLUGIN.findall(text)):
        goals.insert(0, "verify")
    # One build for all, since each start of Maven compiles the project again.
    command = f"mvn -B -o -DskipTests -Dgpg.skip compile {' '.join(goals)}"
    return [Check(f"mvn {' '.join(goals)}", command)] if goals else []


def with_base_plugins(edit: Edit) -> bytes | None:
    """Return a changed pom with the base's `<build>`, if it changes how such a plugin is set."""
    old, new = lenient(edit.old or b""), lenient(edit.new or b"")
    build = _BUILD.search(old)
    if not build or edit.new is None or _PLUGIN.findall(old) == _PLUGIN.findall(new):
        return edit.new
    return _BUILD.sub(lambda _: build[0], new).encode()
