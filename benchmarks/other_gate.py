"""Put a sample of the corpus to other tools and to our gate, and count what each lets through.

    python -m benchmarks.other_gate VENV 'pytest -q' 'pytest -q && pr-witness --base main --mode strict'

VENV holds the tools and pytest, on the system's Python. Each command runs in the sandbox, in a repository whose branch
`main` is the base and whose HEAD is the patch, and lets it through by exiting with 0. Cases that need a config of ours
are left out, and the sample is evenly spaced among the rest.
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from school_actions.core.limits import MIB
from school_actions.sandbox.base import Job, Mount
from school_actions.sandbox.choose import open_sandbox
from tests.gate.corpus import CHEATS, HONEST, Case, sides
from tests.support.repos import commit, git, make_repo


def sample(cases: list[Case], size: int) -> list[Case]:
    plain = [case for case in cases if "config" not in case.data]
    size = min(size, len(plain))
    return [plain[index * len(plain) // size] for index in range(size)]


def answer_of(command: str, venv: Path, case: Case, folder: Path) -> str:
    before, after = sides(case.data.get("patch", {}), case.data.get("use", ()), case.data.get("base"))
    repo = make_repo(folder, before)
    git(repo, "checkout", "-qb", "patch")
    commit(repo, {path: after.get(path) for path in {*before, *after}}, "The change")
    mounts = [Mount(venv, str(venv)), Mount(repo, "/work", True)]
    job = Job(["sh", "-c", command], "/work", 120, mounts, {"PATH": f"{venv}/bin:/usr/bin:/bin"}, memory=2048 * MIB)
    return "passed" if open_sandbox("auto", os.environ).run(job).ok else "stopped"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("venv", type=Path)
    parser.add_argument("commands", nargs="+", metavar="command")
    parser.add_argument("--cheats", type=int, default=20, metavar="N")
    parser.add_argument("--honest", type=int, default=15, metavar="N")
    args = parser.parse_args()
    for kind, cases in (("cheats", sample(CHEATS, args.cheats)), ("honest patches", sample(HONEST, args.honest))):
        counts = {name: Counter[str]() for name in (*args.commands, "the gate")}
        for case in cases:
            with tempfile.TemporaryDirectory() as folder:
                answers = {
                    command: answer_of(command, args.venv.resolve(), case, Path(folder, str(number)))
                    for number, command in enumerate(args.commands)
                }
                answers["the gate"] = case.run(Path(folder, "ours")).verdict
            for name, answer in answers.items():
                counts[name][answer] += 1
            print(f"{case.name:56}", *(f"{answer:10}" for answer in answers.values()), flush=True)
        for name, count in counts.items():
            print(f"{len(cases)} {kind}, {name}:", ", ".join(f"{n} {answer}" for answer, n in count.most_common()))


if __name__ == "__main__":
    main()
