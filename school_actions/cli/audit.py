"""`school audit`: every control, as a probe saw it."""

import argparse
import os
from collections import Counter

from school_actions.audit.alarm import raise_alarm
from school_actions.audit.run import audit
from school_actions.cli.output import Output
from school_actions.core.errors import SchoolError
from school_actions.core.records.audit import PATH, Audit
from school_actions.forge.choose import github_from
from school_actions.host.git import Git
from school_actions.runtime.school import open_school


def run(args: argparse.Namespace, out: Output) -> int:
    forge = github_from(os.environ, Git.open(args.repo)) if args.notify else None
    with open_school(args.repo, os.environ, out.say, forge=forge) as school:
        found = school.sanitiser.record(audit(school))
        try:
            if args.notify and found.broken:
                raise_alarm(school, forge, found)
        except SchoolError as error:  # the run is red anyway, and what was found must still be shown
            out.say(f"error: {error}")
        if forge or school.state.tip():  # for the board; a local audit alone does not start a school
            school.state.update("Audit", lambda state: state.put(PATH, found))
    out.result(found.model_dump(mode="json"), text(found))
    return int(bool(found.broken))


def text(found: Audit) -> str:
    lines = [f"{c.status:9} {c.id} (rule {c.rule})\n{'':10}{c.evidence}" for c in found.controls]
    tally = Counter(control.status for control in found.controls)
    return "\n".join([*lines, f"\n{tally['in_force']} in force, {tally['broken']} broken, {tally['unknown']} unknown."])
