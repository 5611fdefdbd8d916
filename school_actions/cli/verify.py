"""`school verify`: the gate, on any change."""

import argparse
import os
from collections.abc import Mapping

from school_actions.cli.inputs import gate_change
from school_actions.cli.output import Output
from school_actions.core.prose import evidence
from school_actions.core.records.gate import Gate
from school_actions.forge import runner
from school_actions.host import places
from school_actions.host.git import GitError
from school_actions.runtime.school import open_school
from school_actions.workspace import disk

EXIT = {"verified": 0, "failed": 1, "unproven": 3}
_STRICT = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}  # what `unrunnable` exits with, in place of 4


def run(args: argparse.Namespace, out: Output) -> int:
    try:
        with open_school(args.repo, os.environ, out.say, policy=args.base) as school:
            gate = gate_change(school, args)
    except (OSError, GitError) as error:
        if not places.NO_SPACE.search(str(error)):
            raise
        gate = Gate(verdict="unrunnable", base=args.base, tree=None, reasons=[disk.full().reason])
    announce(gate, os.environ, out)
    out.result(gate.model_dump(mode="json"), evidence.plain(gate))
    if gate.verdict != "unrunnable":
        return EXIT[gate.verdict]
    out.say("warning: the gate could not run, so nothing was verified.")
    return _STRICT.get(os.environ.get("VERIFY_GATE_STRICT", "").strip().lower(), 4)


def announce(gate: Gate, environ: Mapping[str, str], out: Output) -> None:
    """In a job, show each reason as an annotation and the whole verdict in the summary."""
    if not runner.in_actions(environ):
        return
    level: runner.Level = "error" if gate.verdict == "failed" else "warning"
    for reason in gate.reasons:
        message = f"{reason.message} {reason.remedy}".strip()
        out.command(runner.annotate(level, message, reason.path, reason.line, reason.code))
    runner.add_summary(environ, evidence.markdown(gate))
