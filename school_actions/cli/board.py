"""`school board`."""

import argparse
import os
from pathlib import Path

from school_actions.board import summary
from school_actions.cli.output import Output
from school_actions.core.errors import InputError
from school_actions.forge import runner
from school_actions.loop.remotes import catch_up
from school_actions.runtime.school import open_school
from school_actions.stages.board import build


def run(args: argparse.Namespace, out: Output) -> int:
    write(args.repo, args.out, out, public=args.public)
    return 0


def write(repo: Path, folder: Path, out: Output, *, public: bool) -> None:
    check_folder(folder)
    in_job = runner.in_actions(os.environ)
    with open_school(repo, os.environ, out.say, configured=False) as school:
        for warning in () if in_job else catch_up(school):  # a job has just fetched, and keeps no credentials
            out.say(f"warning: {warning}")
        page, index = build(school, folder, public=public)
        if in_job:
            runner.add_summary(os.environ, school.sanitiser.text(summary.markdown(page), personal=False))
    out.result({"path": str(index), **summary.counts(page)}, f"{page.headline}. The board: {index}")


def check_folder(folder: Path) -> None:
    if file := next((path for path in (folder, *folder.parents) if path.is_file()), None):
        raise InputError(f"{file} is a file. Give --out a folder.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not os.access(nearest, os.W_OK):
        raise InputError(f"You may not write to {nearest}. Give --out another folder.")
