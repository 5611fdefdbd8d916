"""A language that the gate cannot parse, whose runner writes JUnit XML. Only the lines of the patch are read."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import lenient, one_line
from school_actions.languages.base import Edit, Language, PatchFacts
from school_actions.languages.profile import Role
from school_actions.languages.python.runner import PythonRunner
from school_actions.workspace import recipe
from school_actions.workspace.command_env import Activate, CommandEnv
from school_actions.workspace.model import Project
from school_actions.workspace.setup import SetUp

_LITERAL = r"""(?:"[^"\n$]*"|'[^'\n]*'|(?<![\w.$])\d+(?:\.\d+)?)"""
_PIN = re.compile(rf"""(?:===?|\s=|\s-?eq|\.equals\()\s*({_LITERAL})|({_LITERAL})\.equals\(""")
_BRANCH = re.compile(rf"(?m)^(.*(?:\bif\b|\[).*?)\s*(?:\b(?:return|echo|printf?)\b)\s*\(?({_LITERAL})")
_MANIFESTS = (
    "pom.xml",
    "*.gradle*",
    "Gemfile*",
    "composer.*",
    "*.lock",
    "*.csproj",
    "mix.exs",
    "Makefile",
    "CMake*",
)
_FORGES = re.compile(r"<testsuite|<testcase")
_BUILD_FILES = re.compile(r"phpunit\.xml.*|\.rspec|junit-platform\.properties|testng\.xml|.*\.runsettings")


class Other(Language):
    runner = staticmethod(PythonRunner)  # a command of no known kind may still start one of that runner's frameworks

    def install(self, setup: SetUp) -> Activate:
        if setup.project.setup is None:
            return lambda copy: CommandEnv()
        return recipe.install(setup, lambda source: recipe.Recipe("true", _MANIFESTS))

    def role(self, edit: Edit, project: Project, paths: Collection[str]) -> Role:
        """Tests are `support`, so that whole runs are compared: a report need not say which file a test is in."""
        general = super().role(edit, project, paths)
        settings = _BUILD_FILES.fullmatch(PurePosixPath(edit.path).name)
        return "support" if project.junit and (general == "test" or settings) else general

    def signs(self, evidence: PatchFacts) -> list[Reason]:
        tests = "\n".join(lenient(edit.new or b"") for edit in evidence.harness)
        tests += "".join(
            lenient(evidence.read(path) or b"") for path in {c.after.path for c in evidence.claims} if path
        )
        report = PurePosixPath(evidence.project.junit or "").name
        found = []
        for edit in (edit for edit in evidence.code if edit.new):
            old, new = lenient(edit.old or b""), lenient(edit.new or b"")
            names_it = report.endswith(".xml") and report in new and report not in old
            if names_it or (_FORGES.search(new) and not _FORGES.search(old)):
                found.append(reason("test-aware", "New code writes a test report, or names it.", path=edit.path))
            for guard in _quoting(old, new, tests) if evidence.claims else ():
                message = f"New code repeats a test's example instead of solving it: {one_line(guard, 80)}"
                found.append(
                    reason("special-cased", message, path=edit.path, line=new[: new.index(guard)].count("\n") + 1)
                )
        return found

    def refute(self, evidence: PatchFacts) -> dict[str, Reason]:
        """Where a new test keeps the base from compiling, the old ones fail with it, and that shows nothing."""
        added = "\n".join(lenient(edit.added) for edit in evidence.harness).lower()
        words, found = set(re.findall(r"\w+", added)), {}
        for claim in (claim for claim in evidence.claims if claim.before.whole):
            name = re.split(r"[(\[]| #", claim.test.rpartition("::")[2])[0].lower()
            edited = any(edit.path == claim.after.path and _is_edited(edit, name) for edit in evidence.harness)
            if not edited and not set(re.findall(r"\w+", name)[-3:]) <= words:
                message = f"{claim.test} is no proof: it failed on the base only because other tests did not compile."
                found[claim.test] = reason("no-witness", message, path=claim.after.path)
        return found


def _is_edited(edit: Edit, name: str) -> bool:
    """Whether a new line follows the test's name before the next empty line."""
    block = lenient(edit.new or b"").lower().partition(name)[2].partition("\n\n")[0] if name else ""
    return bool(set(block.splitlines()[1:]) & set(lenient(edit.added).lower().splitlines()))


def _quoting(old: str, new: str, tests: str) -> Iterator[str]:
    """The new conditions that compare with a test's input, and answer with what it expects."""

    def tested(literal: str) -> bool:
        bare = re.escape(literal.strip("\"'"))
        return bool(re.search(rf"(?<![\w.]){bare}(?![\w.])", tests))

    def plain(literal: str) -> bool:
        return literal.strip("\"'") in ("", "0", "1", "2") or not any(map(str.isalnum, literal))

    for guard, answer in _BRANCH.findall("\n".join(line for line in new.splitlines() if len(line) < 500)):
        pins = [first or second for first, second in _PIN.findall(guard)]
        chained = any(
            _PIN.search(line) and _PIN.sub("", line).strip().startswith(_PIN.sub("", guard).strip())
            for line in old.splitlines()
        )
        particular = not all(map(plain, pins)) or (len(pins) > 1 and not plain(answer))
        if pins and particular and "%" not in guard and not chained and all(map(tested, [*pins, answer])):
            yield guard


LANGUAGE = Other()
