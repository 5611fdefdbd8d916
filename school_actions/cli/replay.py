"""`school replay`: what the gate would have said of the commits that are already merged."""

import argparse
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from school_actions.cli.output import Output, table
from school_actions.core.config.root import PATH
from school_actions.core.records.gate import Gate
from school_actions.core.text import count, lenient, one_line
from school_actions.runtime.school import School, open_school
from school_actions.stages.verify import examine


@dataclass(frozen=True)
class Replayed:
    commit: str
    subject: str
    gate: Gate
    blocks: bool  # whether the ruleset would have kept a person from merging it


def run(args: argparse.Namespace, out: Output) -> int:
    done: list[Replayed] = []
    with open_school(args.repo, os.environ, out.say) as school:
        history = _history(school, args.limit)
        if len(history) < args.limit and school.user.text("rev-parse", "--is-shallow-repository") == "true":
            out.say("warning: this clone is shallow. Run `git fetch --unshallow` to replay older commits.")
        passing = ("verified",) if school.config.verify.proof == "everyone" else ("verified", "unproven")
        for number, (commit, parent, subject) in enumerate(history, 1):
            out.say(f"[{number}/{len(history)}] {commit[:10]} {subject}")
            gate = examine(school, parent, commit)
            out.say(f"[{number}/{len(history)}] {gate.verdict}, in {gate.seconds:.0f} s")
            done.append(Replayed(commit, subject, gate, gate.verdict not in passing))
    rows = []
    for each in done:
        facts = {"commit": each.commit, "subject": each.subject, "blocks": each.blocks}
        rows.append(each.gate.model_dump(mode="json") | facts)
    out.result({"commits": rows}, _summary(done))
    return 0


def _history(school: School, limit: int) -> list[tuple[str, str, str]]:
    """List the branch's own commits, newest first, each with its first parent and subject. The root has no parent."""
    form = ("--first-parent", "-z", "--format=%H %P%n%s", f"--max-count={min(limit, 10**9)}")
    found = []
    for entry in lenient(school.trees.git.run("log", *form, school.policy, "--")).split("\0"):
        ids, _, subject = entry.partition("\n")
        if len(ids.split()) > 1:
            commit, parent = ids.split()[:2]
            found.append((commit, parent, one_line(school.sanitiser.text(subject, personal=False), 50)))
    return found


def _summary(done: Sequence[Replayed]) -> str:
    if not done:
        return "There is nothing to replay: no commit here has a parent."
    rows = []
    for each in done:
        code = each.gate.reasons[0].code if each.gate.reasons else ""
        blocks = "yes" if each.blocks else "no"
        rows.append((each.commit[:10], each.gate.verdict, code, f"{each.gate.seconds:.0f} s", blocks, each.subject))
    verdicts = ", ".join(f"{times} {verdict}" for verdict, times in Counter(e.gate.verdict for e in done).items())
    blocked = [each for each in done if each.blocks]
    lines = [table(("Commit", "Verdict", "Reason", "Time", "Blocks a person", "Subject"), rows), ""]
    lines.append(f"{count(len(done), 'commit')}: {verdicts}. {len(blocked) or 'None'} would have blocked a person.")
    causes: dict[str, list[str]] = {}
    for each in blocked:
        for why in each.gate.reasons[:1]:
            causes.setdefault(f"{why.message} {why.remedy}".strip(), []).append(each.commit[:10])
    lines += [f"  {', '.join(commits)}: {cause}" for cause, commits in causes.items()]
    if blocked:
        first = blocked[0].commit[:10]
        lines.append(f"For the whole output: `school verify --base {first}^ --head {first}`.")
        lines.append(f"If these commits are sound, commit a fix to {PATH} and replay before you install the ruleset.")
    return "\n".join(lines)
