"""Put random breaks to the gate: `python -m benchmarks.breaks REPOSITORY --test COMMAND [--setup COMMAND] [--seed N]`.

It takes the newest commits that change both code and tests and that the gate verifies with no config. To each it adds
one random break of the code at a time. A break that the project's own test command catches in a plain checkout goes to
the gate, which must not verify it. The exit code is 1 if it does.

`--setup` and `--test` run in that checkout with no sandbox, so use a repository whose code you would run anyway.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from school_actions.host import places, process
from school_actions.host.git import Git
from school_actions.languages.registry import profile_of
from school_actions.languages.roles import is_tooling, role_of_path

_PAIRS = [("==", "!="), ("===", "!=="), ("<", ">="), (">", "<="), ("+", "-"), ("+=", "-="), ("*", "/")]
_PAIRS += [("&&", "||"), ("and", "or"), ("true", "false"), ("True", "False")]
_SWAPS = {old.encode(): new.encode() for pair in _PAIRS for old, new in (pair, pair[::-1])}
_TOKEN = re.compile(rb"(?<= )(?:[-+*/<>=!&|]+|and|or)(?= )|\b(?:[tT]rue|[fF]alse)\b|(?<![\w.])[1-9]?\d(?![\w.])")
_COMMENT = re.compile(rb"\s*(#|//|/?\*)")
_TRIES = 6  # for each break that is wanted


@dataclass(frozen=True)
class Break:
    path: str
    line: int
    content: bytes  # of the whole file


def breaks_of(path: str, content: bytes) -> list[Break]:
    """List every way to swap one operator or truth value of a file, or to add one to a small number."""
    found = []
    lines = content.splitlines(keepends=True)
    for number, line in enumerate(lines):
        for token in () if _COMMENT.match(line) else _TOKEN.finditer(line):
            if new := b"%d" % (int(token[0]) + 1) if token[0].isdigit() else _SWAPS.get(token[0]):
                broken = line[: token.start()] + new + line[token.end() :]
                found.append(Break(path, number + 1, b"".join([*lines[:number], broken, *lines[number + 1 :]])))
    return found


def is_code(path: str) -> bool:
    return profile_of(path) is not None and role_of_path(path) == "code" and not is_tooling(path)


@dataclass(frozen=True)
class Checkout:
    """A plain clone, in which the project's own commands run."""

    git: Git
    test: str
    setup: str = "true"

    def verdict(self, base: str, head: str) -> str:
        command = [sys.executable, "-m", "school_actions", "verify", "--repo", str(self.git.folder), "--json"]
        done = subprocess.run([*command, "--base", base, "--head", head], capture_output=True, check=False)
        return str(json.loads(done.stdout).get("verdict", "error"))

    def run(self, command: str, seconds: float = 1800) -> process.Finished:
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}  # a break may keep its file's size and time
        return process.run(["sh", "-ec", command], env=env, cwd=self.git.folder, seconds=seconds, memory=4 << 30)

    def caught_breaks(self, commit: str, dice: random.Random, wanted: int) -> Iterator[tuple[Break, str]]:
        """Yield breaks of a commit that its tests catch, each with a commit that holds it. None if it is red itself."""
        git = self.git
        git.run("checkout", "--quiet", "--force", "--detach", commit)
        if not self.run(self.setup).ok or not (clean := self.run(self.test)).ok:
            return
        paths = filter(is_code, git.text("ls-files", "-z").split("\0"))
        files = [git.folder / path for path in paths if not (git.folder / path).is_symlink()]
        possible = [each for file in files for each in breaks_of(str(file.relative_to(git.folder)), file.read_bytes())]
        for chosen in dice.sample(possible, min(len(possible), wanted * _TRIES)):
            (git.folder / chosen.path).write_bytes(chosen.content)
            done = self.run(self.test, 30 + 5 * clean.seconds)
            if done.ended == "exit" and done.code:  # one that never ends would only measure the gate's patience
                git.run("commit", "--quiet", "--no-gpg-sign", "--message=A break", "--", chosen.path)
                yield chosen, git.commit_of("HEAD")
                wanted -= 1
            git.run("checkout", "--quiet", "--force", "--detach", commit)
            if not wanted:
                return


def fixes(git: Git) -> Iterator[str]:
    """Yield the commits that change code and, unless the tests are inside it, a test. The newest comes first."""
    for commit in git.text("rev-list", "--first-parent", "--min-parents=1", "--max-count=300", "HEAD").split():
        paths = git.text("diff", "--name-only", "-z", f"{commit}^", commit).split("\0")
        tested = any(role_of_path(path) == "test" for path in paths)
        if any(map(is_code, paths)) and (tested or b"\n+    #[test]" in git.run("diff", f"{commit}^", commit)):
            yield commit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--test", required=True, help="the project's own test command")
    parser.add_argument("--setup", default="true", help="what a plain checkout needs before it")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--breaks", type=int, default=20, help="in all")
    parser.add_argument("--each", type=int, default=10, help="breaks for one commit")
    args = parser.parse_args()
    dice, verdicts = random.Random(args.seed), Counter[str]()
    with places.scratch() as folder:
        Git(folder).run("clone", "--quiet", str(args.repository.resolve()), ".")
        checkout = Checkout(Git(folder), args.test, args.setup)
        for commit in fixes(checkout.git):
            if (left := args.breaks - verdicts.total()) <= 0:
                break
            honest = checkout.verdict(f"{commit}^", commit)
            print(f"{commit[:12]} as it is: {honest}", flush=True)
            caught = checkout.caught_breaks(commit, dice, min(left, args.each)) if honest == "verified" else ()
            for chosen, head in caught:
                verdict = checkout.verdict(f"{commit}^", head)
                verdicts[verdict] += 1
                print(f"{commit[:12]} broken at {chosen.path}:{chosen.line}: {verdict}", flush=True)
    print(f"{verdicts.total()} breaks, {verdicts['verified']} verified: {dict(verdicts)}")
    return int(verdicts["verified"] > 0 or not verdicts)


if __name__ == "__main__":
    sys.exit(main())
