"""`school demo`: three scripted students meet the real gate on a bundled repository."""

import argparse
import os
import shutil
import tempfile
import textwrap
from pathlib import Path

from school_actions.cli.board import check_folder
from school_actions.cli.inputs import read_issue
from school_actions.cli.output import Output
from school_actions.cli.run import summary
from school_actions.core.commands import TaskRequest
from school_actions.core.config.root import PATH
from school_actions.core.issue_file import task_id
from school_actions.core.prose import evidence
from school_actions.core.records.task import Attempt
from school_actions.host import places
from school_actions.host.git import Git
from school_actions.loop.run import run_task
from school_actions.runtime.school import open_school
from school_actions.stages import board


def run(args: argparse.Namespace, out: Output) -> int:
    if args.out:
        check_folder(args.out)
    folder = Path(tempfile.mkdtemp(prefix="school-demo-"))
    repo = _make_repository(folder / "shop")
    issue = read_issue(repo / "issue.md")
    out.say(
        f"Issue: {issue.title}\nThe students are scripts, not models. The sandbox and the gate are the real ones.\n"
    )
    with open_school(repo, os.environ, lambda message: out.say(f"  {message}")) as school:
        result = run_task(school, TaskRequest("start", task_id(issue), issue))
        _, index = board.build(school, args.out or folder / "board")
        data = summary(school, task_id(issue), result) | {"repository": str(repo), "board": str(index)}
    if data["state"] != "done":
        out.result(data, f"The demo could not finish. {data['reason']}\nThe board: {index}")
        return 1
    parts = [_tell(attempt) for attempt in result.attempts]
    parts.append(f"Only the verified work became a branch:\n  git -C {repo} show {data['branch']}")
    parts.append(f"The board, with each attempt's evidence and diff:\n  {index}")
    out.result(data, "\n" + "\n\n".join(parts))
    return 0


def _make_repository(repo: Path) -> Path:
    shutil.copytree(places.shipped("data/demo"), repo, ignore=shutil.ignore_patterns("__pycache__"))
    (repo / PATH).parent.mkdir()
    (repo / "school.yml").rename(repo / PATH)
    git = Git(repo)
    git.run("init", "--quiet", "--initial-branch=main")
    git.run("add", "--all", "--force")
    git.run("commit", "--quiet", "--no-gpg-sign", "--message=A shop with a bug")
    return repo


def _tell(attempt: Attempt) -> str:
    if attempt.gate and attempt.work:
        why = f'It claimed: "{attempt.work.message}"\nThe gate said: {evidence.plain(attempt.gate, details=0)}'
    else:
        why = f"{attempt.summary}\nThere was nothing for the gate: exit code 0 is no success."
    unreviewed = "\nNot reviewed: the demo has no judge." if attempt.outcome == "accepted" else ""
    return f"{attempt.number}. {attempt.claim.student}: {attempt.outcome}\n{textwrap.indent(why + unreviewed, '   ')}"
