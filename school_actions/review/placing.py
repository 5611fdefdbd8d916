"""Where a judge's or an examiner's test goes: among the project's tests, and never over or outside its files."""

import hashlib
import posixpath
import re
from collections.abc import Collection, Sequence

from school_actions.core.records.review import WrittenTest
from school_actions.languages.registry import PROFILES, profile_of
from school_actions.languages.roles import role_of_path

_PLAIN_PATH = re.compile(r"(\w[\w.-]{0,99}/){0,20}\w[\w.-]{0,99}")  # so no `..`, `.git`, option or absolute path


def language_of(path: str) -> str | None:
    profile = profile_of(path)
    return profile.name if profile else None


def is_test(path: str) -> bool:
    """Whether it is a file of tests, at a path where its language's runners look for one."""
    profile = profile_of(path)
    return bool(profile and role_of_path(path) == "test" and re.fullmatch(profile.collected, path))


def place(test: WrittenTest, files: Collection[str], near: Sequence[str] = ()) -> WrittenTest:
    """The test at a path that is free among `files`. Without a usable one, beside the first test of `near`."""
    placed = _with_free_path(test, files, near)
    profile = profile_of(placed.path)
    return placed.but(content=profile.moved(placed.path, placed.content)) if profile else placed


def _with_free_path(test: WrittenTest, files: Collection[str], near: Sequence[str]) -> WrittenTest:
    wanted = test.path.removeprefix("./")
    fitting = is_test(wanted) and _is_collected(wanted, files)
    # A runner of the project's own collects files of which no language knows.
    foreign = profile_of(wanted) is None and role_of_path(wanted) in ("test", "support") and _has_kin(wanted, files)
    if (fitting or foreign) and is_free(wanted, files):
        return test.but(path=wanted)
    if foreign:
        folder, name = posixpath.split(wanted)
        if is_free(other := posixpath.join(folder, f"review_{name}"), files):
            return test.but(path=other)
    language = language_of(wanted)
    tests = (path for path in (*near, *files) if is_test(path) and language in (None, language_of(path)))
    model = next(tests, None) or (wanted if language else next(filter(language_of, (*near, *files)), ""))
    profile = profile_of(model) or PROFILES[0]
    name = profile.new_test(model, f"review_{hashlib.sha256(test.content.encode()).hexdigest()[:10]}")
    # A test's relative imports and its package depend on the folder that its author meant.
    folders = [posixpath.dirname(wanted)] if fitting else []
    folders += [posixpath.dirname(model)] if is_test(model) or profile.folder_is_package else []
    paths = [posixpath.join(folder, name) for folder in (*folders, "tests", "")]
    return test.but(path=next((path for path in paths if is_free(path, files)), name))


def is_free(path: str, files: Collection[str]) -> bool:
    """Neither a file nor a folder of the project, and not below one of its files or links."""
    if not _PLAIN_PATH.fullmatch(path) or "node_modules" in path.split("/"):
        return False
    own = path.casefold() + "/"
    return not any(own.startswith(taken := other.casefold() + "/") or taken.startswith(own) for other in files)


def _has_kin(path: str, files: Collection[str]) -> bool:
    ending = posixpath.splitext(path)[1]
    return any(other.endswith(ending) and role_of_path(other) in ("test", "support") for other in files)


def _is_collected(path: str, files: Collection[str]) -> bool:
    """Whether the path lies in a folder that has tests, where commands often name their folders."""
    profile = profile_of(path)
    folders = {posixpath.dirname(other) for other in files if profile_of(other) is profile and is_test(other)}
    if not (profile and profile.runs_anywhere and folders):
        return True
    return any(path.startswith(f"{folder}/") if folder else "/" not in path for folder in folders)
