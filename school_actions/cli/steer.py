"""`school approve`, `reject`, `fix`, `retry` and `rebase`."""

import argparse
import contextlib
import getpass
import os
from pathlib import Path

from school_actions.cli.output import Output
from school_actions.cli.run import github, show
from school_actions.core.commands import Command
from school_actions.core.errors import InputError
from school_actions.core.issue_file import check_task_id
from school_actions.host.git import Git
from school_actions.loop.commands import obey
from school_actions.loop.run import LoopResult, run_task
from school_actions.loop.settle import settle
from school_actions.runtime.school import open_school
from school_actions.state.branch import BRANCH
from school_actions.state.tasks import FOLDER


def run(args: argparse.Namespace, out: Output) -> int:
    name = check_task_id(args.task)
    on_github = name.removeprefix("issue-").removeprefix("pull-").isdecimal() and not _is_local(args.repo, name)
    forge = github(args.repo, f"The task {name}") if on_github else None
    text = getattr(args, "text", None) or getattr(args, "reason", "")
    with open_school(args.repo, os.environ, out.say, forge=forge, configured=args.command != "hold") as school:
        school.sanitiser.task_ids.add(name)
        obeyed = obey(school, Command(args.command, text, task=name, by=whoami(school.user)))
        if not obeyed.ok:
            raise InputError(obeyed.message)
        if obeyed.request and args.command != "release":
            return show(school, name, run_task(school, obeyed.request), out)
        settled = settle(school, name)
        if args.command == "rebase":
            out.say(obeyed.message)
            return show(school, name, LoopResult(settled.task, problems=settled.problems), out)
    for problem in settled.problems:
        out.say(f"error: {problem}")
    out.result({"task": name, "state": settled.task.state, "reason": obeyed.message}, obeyed.message)
    return int(bool(settled.problems))


def whoami(user: Git) -> str:
    with contextlib.suppress(OSError, KeyError):
        return user.maybe("config", "user.name") or getpass.getuser()
    return "the command line"


def _is_local(repo: Path, name: str) -> bool:
    """As after `act` with no token, which leaves an issue's task on the local branch alone."""
    user, path = Git.open(repo), f"{FOLDER}/{name}.json"
    here, there = (
        user.maybe("cat-file", "-e", f"{ref}/{BRANCH}:{path}") for ref in ("refs/heads", "refs/remotes/origin")
    )
    return here is not None and there is None
