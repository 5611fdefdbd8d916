"""The one classifier of files, as far as their paths tell. `Language.role` adds what their contents tell."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from school_actions.languages.profile import Profile, Role, module_of
from school_actions.languages.registry import profile_of

_TEST_NAME = re.compile(r"(?:^|[._-])(?:tests?|spec)(?:[._-]|$)|[a-z]Tests?$")
_TEST_FOLDERS = {"test", "tests", "__tests__", "__snapshots__", "__mocks__", "testdata", "test_data", "test-data"}
_TOP_TEST_FOLDERS = {"testing", "spec", "specs", "fixtures", "snapshots", "golden", "unittests", "testsuite"}
_SETTINGS = (".gitattributes",)  # it decides the bytes that a test finds in its data
_DOC_ENDINGS = {".md", ".rst", ".adoc", ".markdown"}
_DOC_NAMES = re.compile(
    r"(?i)(readme|changelog|changes|history|news|licen[sc]e|copying|authors|notice|contributing|todo|pkg-info)(\.txt)?"
)
_TOOLING = re.compile(
    r"(?:^|/)(?:scripts|tools|ci|benchmarks?|benches|examples?|\w*test(?:ing|utils?|helpers?)|xtask)[/.]"
)
_RUNS_TESTS = re.compile(r"(?:^|/)(?:(?:setup|noxfile|[gG](?:ulp|runt)file|run_?tests?)\.|\.)|\.(?:conf|stories)")


def role_of_path(path: str, paths: Collection[str] = ()) -> Role:
    """What a file is, for those who know of no project. `paths` are all the tree's, if they are at hand."""
    return role_in(profile_of(path), path, paths)


def role_in(profile: Profile | None, name: str, paths: Collection[str] = ()) -> Role:
    """What a file is in a project of this language. Paths are from the project's folder."""
    path = PurePosixPath(name)
    folders = [part.lower() for part in path.parts[:-1]]
    role: Role = "code"
    if is_named_a_test(path) and (profile is None or name.endswith(profile.endings)):
        role = "test"
    elif _TEST_FOLDERS.intersection(folders) or _TOP_TEST_FOLDERS.intersection(folders[:1]) or path.name in _SETTINGS:
        role = "support"
    elif path.name.startswith(".git") or folders[:1] in ([".github"], ["doc"], ["docs"]) or _is_prose(path):
        role = "docs"
    return profile.role(path, role, paths) if profile else role


def _is_prose(path: PurePosixPath) -> bool:
    return bool(_DOC_NAMES.fullmatch(path.name)) or (path.suffix.lower() in _DOC_ENDINGS and not path.parent.name)


def is_named_a_test(path: PurePosixPath) -> bool:
    return bool(_TEST_NAME.search(path.stem))


def is_tooling(path: str) -> bool:
    """Whether a file serves the project's developers, and so may know of its tests."""
    return bool(_TOOLING.search(path))


def ships(path: str) -> bool:
    """Whether what this code file imports is code too: tooling, and what starts the tests, import the harness."""
    return not is_tooling(path.replace("/tools/", "/")) and not _RUNS_TESTS.search(path)


def is_about_the_project(path: PurePosixPath) -> bool:
    """Whether it is a README, a changelog or their like, in any format, or one of the forge's own files."""
    return bool(_DOC_NAMES.fullmatch(path.stem)) or any(part.startswith(".git") for part in path.parts)


def import_name(path: str) -> str:
    """The word that an import of this file holds."""
    profile = profile_of(path)
    return PurePosixPath(path).parent.name if profile and profile.folder_is_package else module_of(path)[-1]
