"""`school hold` and `school release`: the kill switch, wherever this school lives."""

import argparse
import contextlib
import os
from dataclasses import replace

from school_actions.cli import steer
from school_actions.cli.output import Output
from school_actions.core.commands import Command
from school_actions.core.errors import SchoolError
from school_actions.forge.choose import address_from
from school_actions.host.git import GitError, Remote
from school_actions.loop.commands import obey
from school_actions.stages.school import School, open_school
from school_actions.state.branch import BRANCH, LOCAL, StateBranch


def run(args: argparse.Namespace, out: Output) -> int:
    if args.task:
        return steer.run(args, out)
    with open_school(args.repo, os.environ, out.say, configured=False) as school:
        text = f"all {args.reason}" if args.command == "hold" else "all"
        command = Command(args.command, text, by=steer.whoami(school.user))
        where, missed = [], []
        for name, remote in _homes(school).items():
            state = StateBranch(school.user, school.state.folder, remote, school.sanitiser)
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


def _homes(school: School) -> dict[str, Remote]:
    """The remotes that have a state branch, and `origin` if this repository's workflows will make one there."""
    user = school.user
    names = set(school.state.tracking())
    address = address_from(school.environ, user)
    origin = address.remote if address else Remote("origin")
    if "origin" not in names and (address or user.maybe("remote", "get-url", "origin")):
        calls_us = user.maybe("grep", "-qF", "school-core/loop", school.policy, "--", ".github/workflows") is not None
        with contextlib.suppress(GitError):  # with no sign that the school lives there, it is not missed
            if calls_us or user.remote_tip(origin, BRANCH, seconds=20):
                names.add("origin")
    return {name: origin if name == "origin" else Remote(name) for name in sorted(names)}
