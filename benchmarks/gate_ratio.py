"""What a warm gate costs beside the project's own tests and checks: `python -m benchmarks.gate_ratio REPO COMMIT`.

The bare run is the test command, and then each check, in a fresh copy of the commit with its dependencies installed,
as in a CI job with a warm cache. The gate is timed without checks and with them.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from school_actions.gate.verify import verify
from school_actions.languages.registry import language_of
from school_actions.project.environment import prepare
from school_actions.repo.source import Source
from school_actions.runtime.school import open_school
from school_actions.workspace.context import RunContext


def bare_seconds(ctx: RunContext, tree: str) -> tuple[float, float]:
    """Return the time of the tests, and of the checks."""
    environment, tests, checks = prepare(ctx, tree), 0.0, 0.0
    with environment.workspace(tree) as workspace:
        for project in environment.projects:
            test = language_of(project).offline_test_command(Source(ctx.trees, tree, project.path), project)
            commands = [test, *(check.command for check in project.checks if not check.files)]
            first, *rest = (workspace.run(["sh", "-c", each], seconds=1200, project=project) for each in commands)
            tests, checks = tests + first.seconds, checks + sum(done.seconds for done in rest)
    return tests, checks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("commit")
    args = parser.parse_args()
    with open_school(args.repo, os.environ, policy=f"{args.commit}^") as school:
        ctx, tree = school.context(school.policy), school.trees.tree_of(school.user.commit_of(args.commit))
        settings = ctx.config.verify.model_copy(update={"checks": {}})
        unchecked = replace(ctx, config=ctx.config.model_copy(update={"verify": settings}))
        verify(unchecked, tree)  # fills the cache
        tests, checks = bare_seconds(ctx, tree)
        alone, full = verify(unchecked, tree), verify(ctx, tree)
    print(f"{full.verdict}, with {full.tests_run} tests")
    print(f"tests {tests:.1f} s, gate {alone.seconds:.1f} s: {alone.seconds / tests:.2f} times")
    both = tests + checks
    print(f"with checks {both:.1f} s, gate {full.seconds:.1f} s: {full.seconds / both:.2f} times")


if __name__ == "__main__":
    main()
