"""`school cycle`: one round of `reconcile`."""

import argparse
import dataclasses
import os

from school_actions.cli.output import Output
from school_actions.forge.choose import github_from
from school_actions.host.git import Git
from school_actions.loop.cycle import reconcile
from school_actions.loop.starting import by_dispatch, in_process
from school_actions.runtime.school import open_school


def run(args: argparse.Namespace, out: Output) -> int:
    forge = github_from(os.environ, Git.open(args.repo))
    with open_school(args.repo, os.environ, out.say, forge=forge) as school:
        report = reconcile(school, by_dispatch if forge else in_process, scheduled=True)
    for problem in report.problems:
        out.say(f"error: {problem}")
    out.result(dataclasses.asdict(report), "\n".join(report.done) or "Nothing to do.")
    return int(bool(report.problems))
