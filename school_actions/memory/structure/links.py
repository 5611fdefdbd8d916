"""Who imports a file, and which tests cover it."""

import posixpath

from school_actions.languages.parsed.syntax import grammar_of
from school_actions.memory import words
from school_actions.memory.structure import kinds
from school_actions.memory.structure.corpus import Corpus, File
from school_actions.memory.structure.outline import Outliner
from school_actions.memory.structure.signals import Strengths

_CHECKED = 60  # files whose imports are parsed, for each target


def neighbours(corpus: Corpus, outliner: Outliner, path: str, matching: Strengths) -> tuple[list[str], list[str]]:
    """Importers and tests, those that match the issue best first."""
    module = _importable(path)
    name = words.encode(module[-1]) if module else b"\0"
    folder, language = posixpath.dirname(path), grammar_of(path)
    others = [file for file in corpus.files.values() if file.path != path]
    others.sort(key=lambda file: -matching.get(file.path, 0))
    hinted = [file for file in others if name in file.imports and _family(file.path) == _family(path)]
    importers = [file for file in hinted[:_CHECKED] if _imports(corpus, outliner, file, module)]
    tests = [file.path for file in importers if kinds.holds_tests(file.path)]
    subject = kinds.module_of(path)[-1].lstrip("_")
    namesakes = (file.path for file in others if file.kind == "test" and subject in file.path)
    named = [test for test in namesakes if kinds.subject_of(test) == subject and kinds.holds_tests(test)]
    named.sort(key=lambda test: (test not in tests, -len(set(test.split("/")) & set(path.split("/")))))
    if language == "go":  # a package's tests import nothing of it
        named = [test for test in named if posixpath.dirname(test) == folder]
        tests += [f.path for f in others if f.path.endswith("_test.go") and posixpath.dirname(f.path) == folder]
    return [file.path for file in importers if file.kind != "test"], list(dict.fromkeys(named[:1] + tests))


def _family(path: str) -> str | None:
    language = grammar_of(path)
    return "javascript" if language in ("typescript", "tsx") else language


def _importable(path: str) -> tuple[str, ...]:
    """Go imports folders, and the rest import files."""
    return tuple(path.split("/")[:-1]) if grammar_of(path) == "go" else kinds.module_of(path)


def _imports(corpus: Corpus, outliner: Outliner, file: File, module: tuple[str, ...]) -> bool:
    language = grammar_of(file.path)
    assert language  # only such files have imports
    return any(_reaches(corpus, file.path, each, module) for each in outliner.imports(language, file.imports + b"\n"))


def _reaches(corpus: Corpus, importer: str, written: str, module: tuple[str, ...]) -> bool:
    language = grammar_of(importer)
    parts = tuple(written.split("/"))
    if parts[0] in (".", ".."):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), written))
        return kinds.module_of(target if grammar_of(target) else f"{target}.x") == module
    if language == "go":
        return parts[-len(module) :] == module
    if language == "rust":
        return _rust_path(importer, parts)[: len(module)] == module
    parts = parts[1:] if parts[0] in ("@", "~") else parts
    if not parts or module[-len(parts) :] != parts:
        return False
    if language == "python":  # `import json` does not mean our `serializers/json.py`
        return "/".join([*module[: -len(parts)], "__init__.py"]) not in corpus.files
    return len(parts) > 1 or written[0] in "@~"  # one bare word is a package from the registry


def _rust_path(importer: str, parts: tuple[str, ...]) -> tuple[str, ...]:
    here = kinds.module_of(importer)
    here = here[:-1] if here[-1] in ("lib", "main") else here
    if parts[0] in ("self", "super"):
        ups = parts.count("super")
        return here[: max(0, len(here) - ups)] + tuple(part for part in parts if part not in ("self", "super"))
    crate = next((here[:at] for at in reversed(range(len(here))) if here[at] in ("src", "tests", "examples")), ())
    return (*crate, "src", *parts[1:])  # `crate::`, or the crate's own name in its tests
