"""Where a judge's or an examiner's test goes: among the project's tests, and never over or outside its files."""

import hashlib
import posixpath
import re
from collections.abc import Collection, Sequence

from school_actions.core.records.review import WrittenTest

_SCRIPT = r"\.[cm]?[jt]sx?"
_TEST_FILES = {
    "python": r"(.*/)?(test_[^/]*|[^/]*_test|tests)\.py",
    "node": rf"(.*[._-](test|spec)|(.*/)?(test|tests|__tests__)/[^/]*){_SCRIPT}",
    "go": r".*_test\.go",
    "rust": r"(.*/)?tests/[^/]*\.rs",
}
_SOURCES = {"python": r".*\.py", "node": f".*{_SCRIPT}", "go": r".*\.go", "rust": r".*\.rs"}
_PLAIN_PATH = re.compile(r"(\w[\w.-]{0,99}/){0,20}\w[\w.-]{0,99}")  # so no `..`, `.git`, option or absolute path


def language_of(path: str) -> str | None:
    return next((language for language, form in _SOURCES.items() if re.fullmatch(form, path)), None)


def is_test(path: str) -> bool:
    return any(re.fullmatch(form, path) for form in _TEST_FILES.values())


def place(probe: WrittenTest, files: Collection[str], near: Sequence[str] = ()) -> WrittenTest:
    """The probe at a path that is free among `files`. Without a usable one, beside the first test of `near`."""
    wanted = probe.path.removeprefix("./")
    fitting = is_test(wanted) and _is_collected(wanted, files)
    if fitting and is_free(wanted, files):
        return probe.but(path=wanted)
    language = language_of(wanted)
    tests = (path for path in (*near, *files) if is_test(path) and language in (None, language_of(path)))
    model = next(tests, None) or (wanted if language else next(filter(language_of, (*near, *files)), "test.py"))
    name = _name(model, hashlib.sha256(probe.content.encode()).hexdigest()[:10])
    # A test's relative imports and its Go package depend on the folder that its author meant.
    folders = [posixpath.dirname(wanted)] if fitting else []
    folders += [posixpath.dirname(model)] if is_test(model) or model.endswith(".go") else []
    paths = [posixpath.join(folder, name) for folder in (*folders, "tests", "")]
    return probe.but(path=next((path for path in paths if is_free(path, files)), name))


def is_free(path: str, files: Collection[str]) -> bool:
    """Neither a file nor a folder of the project, and not below one of its files or links."""
    if not _PLAIN_PATH.fullmatch(path) or "node_modules" in path.split("/"):
        return False
    own = path.casefold() + "/"
    return not any(own.startswith(taken := other.casefold() + "/") or taken.startswith(own) for other in files)


def _is_collected(path: str, files: Collection[str]) -> bool:
    """Python's test commands often name a folder, and its tests, unlike others, work from anywhere."""
    folders = {posixpath.dirname(other) for other in files if language_of(other) == "python" and is_test(other)}
    if language_of(path) != "python" or not folders:
        return True
    return any(path.startswith(f"{folder}/") if folder else "/" not in path for folder in folders)


def _name(model: str, mark: str) -> str:
    """A name that the runner of the test file `model` will collect."""
    language = language_of(model)
    if language == "node":
        kind = "spec" if ".spec." in model else "test"
        return f"review-{mark}.{kind}{posixpath.splitext(model)[1]}"
    if language == "rust":
        return f"review_{mark}.rs"
    return f"review_{mark}_test.go" if language == "go" else f"test_review_{mark}.py"
