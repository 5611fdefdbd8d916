"""`school doctor`: whether the loop can run here, and how to mend what cannot."""

import argparse
import dataclasses
import os
import textwrap

from school_actions.adopt import live
from school_actions.adopt.check import Check
from school_actions.adopt.doctor import diagnose
from school_actions.cli.output import Output
from school_actions.core.errors import InputError
from school_actions.core.records.spend import Spend
from school_actions.runtime.school import open_school, read_config


def run(args: argparse.Namespace, out: Output) -> int:
    with open_school(args.repo, os.environ, configured=False) as bare:
        try:
            read_config(bare.trees, bare.policy)
            checks = []
        except InputError as error:
            checks = [Check("config", "problem", str(error), "Correct it and commit; the other checks depend on it.")]
    spend = Spend()
    if not checks:
        with open_school(args.repo, os.environ, out.say) as school:
            checks = list(diagnose(school))
            if args.live:
                called, spend = live.call_models(school)
                checks += called
    problems = sum(check.status == "problem" for check in checks)
    lines = []
    for check in checks:
        words = textwrap.indent(f"{check.detail}\n{check.remedy}".strip(), " " * 27).lstrip()
        lines.append(f"{check.status:8} {check.id:17} {words}")
    if args.live:
        lines.append(f"\nThe calls cost {live.cost_words(spend)}.")
    lines.append("\nThe loop could not run here." if problems else "\nThe loop can run here.")
    data = {"ok": not problems, "cost_usd": spend.usd, "checks": [dataclasses.asdict(check) for check in checks]}
    out.result(bare.sanitiser.data(data), bare.sanitiser.text("\n".join(lines), personal=False))
    return int(bool(problems))
