"""Running one test file that is no part of the tree: the examiner's, or a judge's."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from school_actions.core import globs, views
from school_actions.core.records.review import WrittenTest
from school_actions.core.text import clip
from school_actions.languages.registry import profile_of
from school_actions.languages.running.base import Plan, Result, TestRun
from school_actions.project.run import run_tests
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project

NO_TESTS = "No test was found in the file."
HANG_SECONDS = 60.0
_OUTPUT_CHARACTERS = 1500


@dataclass(frozen=True)
class Trial:
    results: dict[str, Result] = field(default_factory=dict)  # of the file's own tests; empty if it did not load
    problem: str = ""  # why it did not load, or why its results cannot be trusted or are not whole

    @property
    def failed(self) -> bool:
        return any(result.status == "failed" for result in self.results.values())

    @property
    def passed(self) -> bool:
        return {result.status for result in self.results.values()} == {"passed"} and not self.problem

    @property
    def detail(self) -> str:
        unwell = {test: result for test, result in self.results.items() if result.status != "passed"}
        lines = [f"{test} {result.status}\n{result.message}".strip() for test, result in unwell.items()]
        return clip("\n".join([*lines, self.problem]).strip(), 2000)


def run_file(environment: Environment, tree: str, test: WrittenTest) -> Trial:
    """Run the file alone, in a fresh copy of the tree."""
    ctx, project = environment.ctx, project_of(test.path, environment.projects)
    if project is None:
        return Trial(problem=f"No test command covers {test.path}.")
    plan = Plan(files=[test.path], patience=max(HANG_SECONDS, project.seconds / 20), stop=ctx.stop)
    run = run_tests(environment, project, ctx.trees.compose(tree, {test.path: test.content.encode()}), plan=plan)
    own = {name: result for name, result in run.results.items() if result.path == test.path and not result.whole}
    if homeless := {name: result for name, result in run.results.items() if not (result.path or result.whole)}:
        # A report need not say which file a test is in. The file's own are those that go when it does.
        others = run_tests(environment, project, ctx.trees.compose(tree, {test.path: None}), plan=plan).results
        own |= {name: result for name, result in homeless.items() if name not in others}
    if run.problem and run.running and run.ending != "stopped":
        own[run.running] = Result("failed", test.path, f"{run.problem.capitalize()}.")
    problem = _problem(run, test.path, loaded=bool(own))
    patterns = ctx.config.sensitive.paths
    if patterns and any(globs.matches(path, patterns) for path in ctx.trees.entries(tree)):
        # A test can print a sensitive file, and its output would go on to models that may not see it.
        own = _as_written(own, test)
        problem = problem and "The test did not run."
    return Trial({} if run.tampered else own, problem)


def _as_written(results: dict[str, Result], test: WrittenTest) -> dict[str, Result]:
    """Return the results with no message, under ids that hold only the file's own words."""
    known = set(views.WORD.findall(f"{test.path} {test.content}"))
    kept = {}
    for name, result in sorted(results.items()):
        plain = views.blanked(name, known)
        alike = (f"{plain}[{number}]" for number in itertools.count(2))
        kept[next(each for each in itertools.chain([plain], alike) if each not in kept)] = replace(result, message="")
    return kept


def _problem(run: TestRun, path: str, *, loaded: bool) -> str:
    if run.tampered:
        return run.tampered
    if not loaded and (unloadable := run.of("", path)):
        return unloadable.message or "The file could not be loaded."
    if run.problem:
        return f"{run.problem.capitalize()}.\n{run.output[-_OUTPUT_CHARACTERS:]}".strip()
    return "" if loaded else NO_TESTS


def project_of(path: str, projects: Sequence[Project]) -> Project | None:
    """Return the innermost project that holds the file and speaks its language."""
    profile = profile_of(path)
    holding = [project for project in projects if not project.path or path.startswith(project.path + "/")]
    return max(
        holding, key=lambda each: (bool(profile and profile.name == each.language), len(each.path)), default=None
    )
