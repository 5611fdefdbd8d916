"""Every command and flag. Nothing heavy is imported here, so that `school --help` is quick."""

import argparse
import re
from pathlib import Path
from typing import NoReturn

from school_actions import __version__
from school_actions.core.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = re.sub(r", '?stage'?\)$", ")", message)  # internal, so not among the choices
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _positive(text: str) -> int:
    if not text.lstrip("#").isdecimal() or int(text.lstrip("#")) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text.lstrip("#"))


def _issue(text: str) -> int:
    """An issue's address could name another repository, so it is not taken for its number."""
    if found := re.search(r"/issues/([0-9]+)", text):
        raise argparse.ArgumentTypeError(f"give the number alone, {found[1]}, in a clone of that repository")
    return _positive(text)


def _add_change(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", required=True, metavar="REF", help="what the change starts from, config included")
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--head", metavar="REF", help="the changed commit (default: the working tree)")
    change.add_argument("--patch", type=Path, metavar="FILE", help="a patch to apply to the base")
    parser.add_argument("--chore", action="store_true", help="behaviour must not change, so no witness is needed")


def parse(words: list[str]) -> argparse.Namespace:
    if words and words[0].partition("=")[0] in ("--repo", "--json"):
        raise InputError(f"{words[0].partition('=')[0]} goes after the command, as in `school report --repo . --json`.")
    return build().parse_args(words or ["--help"])


def build() -> argparse.ArgumentParser:
    about = "Label an issue, get a pull request that is proven, not claimed."
    parser = _Parser(prog="school", description=about, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"school {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, about: str | None, module: str | None = None) -> argparse.ArgumentParser:
        """A command without a description is internal, and is not listed."""
        described = {"help": about, "description": about} if about else {}
        sub = commands.add_parser(name, allow_abbrev=False, **described)  # type: ignore[arg-type]
        sub.add_argument("--repo", type=Path, default=Path(), metavar="DIR", help="the repository (default: .)")
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        sub.set_defaults(module=module or name)
        return sub

    run = command("run", "take one issue through the whole loop")
    source = run.add_mutually_exclusive_group(required=True)
    source.add_argument("--issue", type=_issue, metavar="N", help="a GitHub issue; needs GITHUB_TOKEN")
    source.add_argument("--issue-file", type=Path, metavar="FILE", help="a Markdown file; works locally")
    run.add_argument("--label", action="append", default=[], metavar="NAME", help="as if the issue had this label")

    _add_change(command("verify", "run the gate on a change"))
    review = command("review", "run the gate and then the judges on a change")
    _add_change(review)
    review.add_argument("--issue-file", type=Path, metavar="FILE", help="what the change is meant to do")

    replay = command("replay", "run the gate on the last merged commits, to see whom it would block")
    replay.add_argument("--limit", type=_positive, default=10, metavar="N", help="how many commits (default: 10)")

    context = command("context", "show what each layer of memory gives for an issue")
    context.add_argument("--issue-file", type=Path, required=True, metavar="FILE", help="a Markdown file")
    command("report", "show students, tasks and the hold")
    board = command("board", "write the board as a static site")
    board.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for index.html")
    board.add_argument("--public", action="store_true", help="leave out text from issues, students, tests and judges")

    hold = command("hold", "stop all spending and publishing")
    hold.add_argument("--reason", default="", metavar="TEXT", help="why, for whoever meets the hold")
    for switch in (hold, command("release", "lift the hold and queue what it stopped", "hold")):
        switch.add_argument("--task", metavar="TASK", help="only this task: its id, or an issue's number")
    for name, about in (
        ("approve", "accept a task's unproven or unreviewed work"),
        ("reject", "refuse a task's work and close its pull request"),
        ("fix", "answer a question or ask for a change, and carry on"),
        ("retry", "give a task a new round of attempts"),
        ("rebase", "bring a task's work onto the tip of its base branch, and gate it again"),
    ):
        steer = command(name, about, "steer")
        steer.add_argument("task", metavar="TASK", help="its id, or an issue's number")
        if name == "fix":
            steer.add_argument("text", metavar="TEXT", help="what to tell the student")
    command("cycle", "do what is owed, sweep dead claims and start queued tasks")

    practice = command("practice", "have students attempt commits from the repository's history")
    practice.add_argument("--limit", type=_positive, default=10, metavar="N", help="how many commits (default: 10)")
    practice.add_argument("--shard", default="1/1", metavar="I/N", help="take only the I-th of N shares of them")

    command("audit", "probe every control on a scratch repository").add_argument(
        "--notify", action="store_true", help="keep the result on GitHub, and open an issue if a control is broken"
    )
    init = command("init", "write the workflows and a config")
    init.add_argument(
        "--from",
        dest="toolkit",
        metavar="OWNER/NAME@REF",
        help="the release that the workflows call (default: this one)",
    )
    init.add_argument("--force", action="store_true", help="overwrite files that differ")
    init.add_argument("--github", action="store_true", help="also create the labels and the ruleset; needs a token")
    command("doctor", "check that the loop can run here").add_argument(
        "--live", action="store_true", help="also make one small, paid call to each model"
    )
    command("demo", "watch three scripted students meet the real gate").add_argument(
        "--out", type=Path, metavar="DIR", help="the folder for the board (default: a temporary one)"
    )
    command("stage", None).add_argument("name")
    return parser
