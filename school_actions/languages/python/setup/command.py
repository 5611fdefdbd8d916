"""The command that runs a Python project's tests: its own where it states one, else what its files suggest."""

import fnmatch
import re
import shlex
from collections.abc import Sequence

from school_actions.languages.ci import ShellCommand
from school_actions.languages.python.setup import stated
from school_actions.languages.python.setup.layout import is_package, pytest_settings
from school_actions.repo.source import Source

_PYTEST = "python -m pytest"
_USUAL_TESTS = r"(^|/)(test_[^/]*|[^/]*_test)\.py$"
_NOT_CODE = r"(^|/)(\.[^/]*|docs?|examples?|scripts|tools|benchmarks?|tests?|testing)/|(^|/)(setup|conf|noxfile)\.py$"
_ASIDE = re.compile(r"(^|/)(\.[^/]*|docs?\w*|examples?|samples?|scripts|tools|bench\w*|templates?|_?vendor\w*)/")
# Read by Python or Django, so needed though the project's own source may not name them.
_VARIABLES = ("DJANGO_SETTINGS_MODULE", "DJANGO_CONFIGURATION", "PYTHONPATH", "TZ")
# Options that decide what runs, and how. The rest only report, or share the work out.
_KEPT = ("-m", "-c", "-W", "--ds", "--import-mode", "--doctest-glob", "--settings", "--pythonpath", "--exclude-tag")
_DROPPED = ("-n", "-k", "-p", "-o", "-v", "--cov", "--cov-config", "--ignore", "--deselect", "--rootdir", "--parallel")


def test_command(source: Source, further: Sequence[ShellCommand] = ()) -> str | None:
    """`further` are the commands that tox or Hatch would run."""
    commands = [*(command for job in stated.jobs_that_test(source) for command in job), *further]
    programs = [ShellCommand(words, each.env) for each in commands if (words := stated.program_of(each.words))]
    pytests = [command for command in programs if command.words[0] in ("pytest", "py.test")]
    django = [command for command in programs if stated.is_django(source, command.words)]
    if django and not pytests:
        return _django(source, django[0])
    if not pytests and (script := _django_script(source)):
        return script
    found = _by_files(source, [name for command in pytests for name in _named_files(source, command.words)])
    return _as_stated(source, found or _PYTEST, pytests) if pytests and (found or source.named(r"\.py$")) else found


def _django(source: Source, command: ShellCommand) -> str:
    program, *arguments = command.words
    start = [program] if program.endswith(".py") else ["-m", "django"]
    options, paths = _arguments(source, arguments)
    test = ["test"] if arguments[:1] == ["test"] else []
    return _variables(command) + shlex.join(["python", *start, *test, *options, *(p for p in paths if p != "test")])


def _django_script(source: Source) -> str | None:
    """The script that starts Django's runner, unless the project has prepared pytest for Django."""
    scripts = source.named(r"^([^/]+/)?(manage|run_?tests)\.py$")
    for name in sorted((name for name in scripts if not _ASIDE.search(name)), key=lambda name: "/" in name):
        words = [name, "test"] if name.endswith("manage.py") else [name]
        if "django" in source.text(name) and stated.is_django(source, words) and not _has_pytest(source):
            folder = name.rpartition("/")[0] if words[1:] else ""  # it looks for tests below the current folder
            return shlex.join(["python", *words, *([folder] if folder else [])])
    return None


def _has_pytest(source: Source) -> bool:
    tests = source.texts(source.named(_USUAL_TESTS)[:200])
    plain = any(re.search(r"(?m)^(import pytest|def test_)", text) for _, text in tests)
    return bool(pytest_settings(source).strip() or source.named(r"(^|/)conftest\.py$") or plain)


def _as_stated(source: Source, pytest: str, commands: Sequence[ShellCommand]) -> str:
    """Add what all the project's pytest commands agree on. None may narrow the run to a part of the tests."""
    tests = [name for name in source.named(_USUAL_TESTS) if not _ASIDE.search(name)]
    suites, doctests = [], []
    for command in commands:
        options, paths = _arguments(source, command.words[1:])
        covered = [name for name in tests if any(f"{name}/".startswith(f"{path}/") for path in paths)]
        if paths and not covered and any(option.startswith("--doctest") for option in options):
            doctests.append(f"{_variables(command)}{_PYTEST} {shlex.join([*options, *paths])}")
        else:
            suites.append((command, options, paths if tests and covered == tests else []))
    if suites:
        first, options, paths = suites[0]
        agreed = [option for option in options if all(option in other for _, other, _ in suites)]
        pytest = f"{_variables(first)}{pytest} {shlex.join([*agreed, *paths])}".strip()
    return "; ".join(dict.fromkeys([pytest, *doctests]))


def _arguments(source: Source, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The options that are kept, each as one word, and the arguments that are files or folders of the project."""
    options, paths = [], []
    for before, word in zip(["", *words], words, strict=False):
        path = word.removeprefix("./").rstrip("/")
        if "$" in word:
            continue
        if before in _KEPT:
            options.append(f"{before}={word}" if before.startswith("--") else before + word)
        elif word == "--doctest-modules" or ("=" in word and word.partition("=")[0] in _KEPT):
            options.append(word)
        elif before not in _DROPPED and (path in source.files or source.named(f"^{re.escape(path)}/")):
            paths.append(path)
    return [option for option in options if not re.match(r"-m(?!not )", option)], paths


def _variables(command: ShellCommand) -> str:
    given = {name: command.env.get(name, "") for name in _VARIABLES}
    return "".join(f"{name}={shlex.quote(value)} " for name, value in given.items() if value and "$" not in value)


def _named_files(source: Source, words: Sequence[str]) -> list[str]:
    """The files and patterns that a pytest command names, and that pytest would not collect by itself."""
    given = [word.removeprefix("./") for word in words if word.endswith(".py") and not word.startswith("-")]
    unusual = [name for name in source.named(r"\.py$") if not re.search(_USUAL_TESTS, name)] if given else []
    return [
        word for word in given if any("def test" in text for _, text in source.texts(fnmatch.filter(unusual, word)))
    ]


def _by_files(source: Source, named: Sequence[str]) -> str | None:
    """pytest runs unittest's tests and doctests too, and is told about those that it would not find itself."""
    code = [name for name in source.named(r"\.py$") if not re.search(_NOT_CODE, name)]
    settings = pytest_settings(source)
    if "python_files" in settings or "--doctest" in settings:
        return _PYTEST
    usual = source.named(_USUAL_TESTS)
    odd = source.named(r"(?i)(^|/)(tests?/(.*/)?[^/]*|[^/]*tests?|test[^/]*)\.py$")
    odd = [name for name in odd if not re.search(_USUAL_TESTS + r"|(^|/)(conftest|__main__)\.py$", name)]
    defines = re.compile(r"(?m)^\s*(async )?def test")
    odd = [name for name, text in source.texts(odd) if defines.search(text)]
    if usual:  # beside tests with the usual names, others are more often samples and mix-ins than tests
        odd = [name for name in odd if re.search(r"(^|/)tests\.py$|^test\.py$", name)]
    if odd or named:
        patterns = ["test_*.py", "*_test.py", *sorted({*map(_pattern, odd), *named})]
        return f"{_PYTEST} -o {shlex.quote('python_files=' + ' '.join(patterns))}"
    if usual:
        return _PYTEST
    if examples := [name for name, text in source.texts(code) if re.search(r"(?m)^\s*>>> ", text)]:
        return f"{_PYTEST} --doctest-modules {shlex.join(sorted({name.split('/')[0] for name in examples}))}"
    # With no test yet, a patch can still bring the first one.
    return _PYTEST if code and (settings.strip() or is_package(source) or source.named(r"^tests?/.*\.py$")) else None


def _pattern(name: str) -> str:
    """A pattern that also covers a new test file named in the same manner."""
    folder, _, file = name.rpartition("/")
    if re.search(r"(^|/)tests?$", folder):
        return f"{folder.rpartition('/')[2]}/*.py"
    return "test*.py" if file.startswith("test") else file
