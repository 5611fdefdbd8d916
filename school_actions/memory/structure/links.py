"""Who imports a file, and which tests cover it."""

import posixpath

from school_actions.core.text import lenient
from school_actions.languages.profile import module_of
from school_actions.languages.registry import profile_of
from school_actions.languages.roles import import_name, role_of_path
from school_actions.memory import words
from school_actions.memory.structure import kinds
from school_actions.memory.structure.corpus import Corpus
from school_actions.memory.structure.signals import Strengths


def neighbours(corpus: Corpus, path: str, matching: Strengths) -> tuple[list[str], list[str]]:
    """Importers and tests, those that match the issue best first."""
    profile, folder = profile_of(path), posixpath.dirname(path)
    name = words.encode(import_name(path)) or b"\0"
    others = [file for file in corpus.files.values() if file.path != path]
    others.sort(key=lambda file: -matching.get(file.path, 0))
    importers = []
    for file in others:
        hinted = name in file.imports and profile_of(file.path) is profile
        if profile and hinted and profile.imports(file.path, lenient(file.imports), path, corpus.files):
            importers.append(file)
    all_tests = [file.path for file in others if file.kind == "test" and role_of_path(file.path) == "test"]
    tests = [file.path for file in importers if file.path in all_tests]
    named = [test for test in all_tests if kinds.subject_of(test) == module_of(path)[-1].lstrip("_")]
    named.sort(key=lambda test: (test not in tests, -len(set(test.split("/")) & set(path.split("/")))))
    if profile and profile.folder_is_package:  # a package's tests import nothing of it
        named = [test for test in named if posixpath.dirname(test) == folder]
        tests += [test for test in all_tests if posixpath.dirname(test) == folder]
    return [file.path for file in importers if file.kind != "test"], list(dict.fromkeys(named[:1] + tests))
