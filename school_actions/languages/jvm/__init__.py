"""Java and Kotlin, built by Maven or Gradle."""

import posixpath
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from school_actions.languages.profile import Profile, Role

_SOURCE_SET = re.compile(r"(?:^|/)src/([\w-]+)/")
_TEST_SET = re.compile(r"(?i:test).*|.*[a-z]Test|.*-tests?|it")
_TEST_NAME = re.compile(r"Test(?!Util|Helper|Data|Support|Base)[A-Z0-9_]\w*|\w*(?:Tests?|TestCase|Spec|IT)")
_ENDINGS = (".java", ".kt")


def _role(path: PurePosixPath, general: Role, paths: Collection[str]) -> Role:
    """The source set decides: a package may well be named `test` or `docs`."""
    if ".mvn" in path.parts or path.name in ("mvnw", "gradlew") or path.parts[-3:-1] == ("gradle", "wrapper"):
        return "support"
    found = _SOURCE_SET.search(str(path))
    source_set = found[1] if found else ""
    if source_set == "main":
        return "code"
    if source_set in ("site", "changes"):
        return "docs"
    if _TEST_SET.fullmatch(source_set) or (general in ("test", "support") and path.suffix in _ENDINGS):
        is_test = path.suffix in _ENDINGS and _TEST_NAME.fullmatch(path.stem) and "resources" not in path.parts
        return "test" if is_test else "support"
    return general


def _imports(importer: str, text: str, target: str, paths: Collection[str]) -> bool:
    """The compiler shows a source set nothing of the tests', so only a layout without them can mix the two."""
    if not target.endswith(_ENDINGS) or (_SOURCE_SET.search(target) and "/src/main/" in f"/{importer}"):
        return False
    name = posixpath.splitext(target)[0]
    if posixpath.dirname(importer) == posixpath.dirname(target):
        return bool(re.search(rf"\b{re.escape(posixpath.basename(name))}\b", text))
    imported = re.findall(r"(?m)^import\s+(?:static\s+)?([\w.]+)", text)
    return any(f"/{name}".endswith("/" + each.replace(".", "/")) for each in imported)


def _new_test(model: str, mark: str) -> str:
    return f"{''.join(map(str.capitalize, mark.split('_')))}Test{'.kt' if model.endswith('.kt') else '.java'}"


def _moved(path: str, content: str) -> str:
    """Name the file's class after it, as the compiler and the runner demand."""
    stem = PurePosixPath(path).stem
    names = re.findall(r"(?m)^(?:@?[\w.]+ +)*class +(\w+)", content)
    if not names or stem in names:
        return content
    old = next(filter(_TEST_NAME.fullmatch, names), names[0])
    return re.sub(rf"\b{old}\b", stem, content)


PROFILE = Profile(
    name="jvm",
    title="Java or Kotlin",
    grammars={".java": "java", ".kt": "kotlin"},
    markers=("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
    programs=r"mvnw?|gradlew?",
    chance=r"nanoTime|currentTimeMillis|identityHashCode|new Date\(\)",
    collected=r"(.*/)?src/test/(java|kotlin)/(.*/)?(Test\w*|\w*(Tests?|TestCase))\.(java|kt)",
    new_test=_new_test,
    switched_off=r"@(?:Ignore|Disabled)\b",
    role=_role,
    imports=_imports,
    moved=_moved,
)
