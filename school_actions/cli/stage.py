"""`school stage NAME`: what the actions call. It is internal; the actions' inputs and outputs are what stays."""

import argparse
import importlib
import os

from school_actions.cli.output import Output
from school_actions.cli.steps.step import JobStep
from school_actions.core.errors import InputError, SchoolError
from school_actions.state.branch import StateError

# An action, and the module whose function of that name it runs.
_ACTIONS = {
    "run": "whole",
    "admit": "admit",
    **dict.fromkeys(("preflight", "enrich", "dispatch", "verify", "review", "judge"), "work"),
    **dict.fromkeys(("checkpoint", "publish", "board", "cycle"), "record"),
    **dict.fromkeys(("pack", "unpack"), "carry"),
    "gate": "gate",
    "environment": "environment",
    "smoke": "smoke",
}


def run(args: argparse.Namespace, out: Output) -> int:
    if args.name not in _ACTIONS:
        raise InputError(f"There is no stage {args.name!r}. The stages are {', '.join(_ACTIONS)}.")
    step = JobStep.begin(args.repo, os.environ, out)
    module = importlib.import_module(f"school_actions.cli.steps.{_ACTIONS[args.name]}")
    try:
        return int(getattr(module, args.name)(step))
    except SchoolError as error:
        step.note("error", str(error))
        if isinstance(error, StateError):
            from school_actions.cli.steps.asking import tell_of_state

            tell_of_state(step, error)
        return error.exit_code
