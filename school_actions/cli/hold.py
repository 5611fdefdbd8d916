"""`school hold` and `school release`: the kill switch, wherever this school lives."""

import argparse
import contextlib
import os
from collections.abc import Callable
from dataclasses import replace

from school_actions.cli import steer
from school_actions.cli.output import Output
from school_actions.core.commands import Command
from school_actions.core.errors import SchoolError
from school_actions.forge.choose import github_from
from school_actions.loop.commands import obey
from school_actions.loop.remotes import state_remotes
from school_actions.runtime import timer
from school_actions.runtime.school import School, open_school
from school_actions.state.branch import BRANCH, LOCAL, StateBranch
from school_actions.state.snapshot import Snapshot


def run(args: argparse.Namespace, out: Output) -> int:
    if args.task:
        return steer.run(args, out)
    with open_school(args.repo, os.environ, out.say, configured=False) as school:
        text = f"all {args.reason}" if args.command == "hold" else "all"
        command = Command(args.command, text, by=steer.whoami(school.user))
        where, missed = [], []
        for name, remote in state_remotes(school, ask=True).items():
            state = StateBranch(school.user, school.state.folder, remote, school.sanitiser)
            if name == "origin" and school.trees.read(school.policy, timer.PATH) is not None:
                state.after_write = _starting_the_timer(school)
            try:
                with contextlib.closing(state):
                    obey(replace(school, state=state), command)
                    if tip := state.tip():
                        school.user.maybe("update-ref", f"refs/remotes/{name}/{BRANCH}", tip)
                where.append(name)
            except SchoolError as error:
                missed.append(name)
                out.say(f"error: the school lives on {name}, where the {args.command} did NOT take effect. {error}")
        # With no branch of its own, a clone reads its remote's.
        if missed or not where or school.user.find_commit(LOCAL):
            obey(school, command)
        where.insert(0, "this repository")
    said = f"{'On hold' if args.command == 'hold' else 'Released'}: {', '.join(where)}."
    said += f" Not reached: {', '.join(missed)}. Try again, or use the Actions tab." if missed else ""
    out.result({"hold": args.command == "hold", "where": where, "not_reached": missed}, said)
    return int(bool(missed))


def _starting_the_timer(school: School) -> Callable[[Snapshot, Snapshot], None]:
    if forge := github_from(school.environ, school.user):
        return timer.Timer(forge.api, school.say).follow

    def say_when(before: Snapshot, after: Snapshot) -> None:
        if timer.waits(after, school.now()) and not timer.waits(before, school.now()):
            school.say("With no GITHUB_TOKEN, queued tasks start with the daily cycle. Run school-cycle to start now.")

    return say_when
