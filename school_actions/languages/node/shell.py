"""The shell script that runs a Node project's steps with the recorder loaded."""

import posixpath
import re
import shlex
from collections.abc import Collection, Sequence
from fnmatch import fnmatch

from school_actions.languages.node import npm_scripts
from school_actions.repo.source import Source

# In front of the real programs on PATH. A wrapper may replace NODE_OPTIONS, and Bun does not read it.
_REAL = """#!/bin/sh
real=$(PATH=$(IFS=:; for part in $PATH; do [ "$part" = "${0%/*}" ] || printf %s: "$part"; done); command -v "${0##*/}")
[ -n "$real" ] || { echo "${0##*/}: not found" >&2; exit 127; }
"""
STAND_INS = {
    "node": _REAL
    + 'case $NODE_OPTIONS in *OURS*) ;; *) export NODE_OPTIONS=OURS" $NODE_OPTIONS" ;; esac\nexec "$real" "$@"\n',
    "bun": _REAL + '[ "$1" != test ] || exec node "${0%/*}/../bun.cjs" "$real" "$@"\nexec "$real" "$@"\n',
}
_OWN_REPORT = re.compile(
    r"\s--(?:test-reporter(?:-destination)?|(?:experimental-)?test-isolation)[= ][^\s;)]+|\s--watch\b[^\s;)]*"
)
# Tests may skip themselves when `CI` is set. Other runners need it, or they would watch files and write snapshots.
_NEEDS_NO_CI = re.compile(r"(?<![\w./-])(?:_?mocha|tape|uvu|(?:node|tsx)\b.*\s--test)(?![\w./-])")
_MOST_READ = 50  # files that one step names


def script(steps: Sequence[str], options: str, kit: str, out: str, *, plug_and_play: bool) -> str:
    """Each step runs whatever became of the one before. `out` gets what tsc said, and the unrecorded steps."""
    lines = [f'export PATH={shlex.quote(f"{kit}/bin")}:"$PWD/node_modules/.bin:$PATH"', f"out={shlex.quote(out)}"]
    for number, step in enumerate(steps):
        kept = re.sub(r"(?<![\w$])NODE_OPTIONS=", 'NODE_OPTIONS="$NODE_OPTIONS "', _OWN_REPORT.sub("", step))
        folder, inner = npm_scripts.in_member(kept)
        if plug_and_play and folder:
            kept = f"(cd {shlex.quote(folder)} && yarn exec sh -c {shlex.quote(inner)})"
        if npm_scripts.is_tsc(step):
            lines.append(f'said=$( {kept} 2>&1) || echo "$said" >> "$out/tsc"')
        elif npm_scripts.runs_tests(step):
            lines += [
                'had=$(ls "$out")',
                kept,
                f'code=$?; [ "$(ls "$out")" != "$had" ] || echo {number} $code >> "$out/steps"',
                "(exit $code)",
            ]
        else:
            lines.append(kept)
    body = "\n".join(lines)
    # With Plug'n'Play only Yarn knows where the programs and the packages are.
    start = f"exec yarn exec sh -c {shlex.quote(body)}" if plug_and_play else body
    ours = f'NODE_OPTIONS={shlex.quote(options)}"${{NODE_OPTIONS:+ $NODE_OPTIONS}}"'
    tests = [step for step in steps if npm_scripts.runs_tests(step)]
    plain = tests and all(map(_NEEDS_NO_CI.search, tests))
    return f"export {ours} {'' if plain else 'CI=true'} TAP_BAIL=0 npm_lifecycle_event=test\n{start}"


def steps_for(steps: Sequence[str], files: Collection[str], source: Source) -> list[str]:
    """Leave out the steps that plainly run other test files than these, which are named from the repository's root."""
    wanted = [posixpath.relpath(file, source.path or ".") for file in files]
    kept = [step for step in steps if not npm_scripts.runs_tests(step) or _may_run(step, wanted, source)]
    return kept if any(map(npm_scripts.runs_tests, kept)) else list(steps)


def _may_run(step: str, wanted: Sequence[str], source: Source) -> bool:
    folder, inner = npm_scripts.in_member(step)
    if folder:
        return ".." in inner or any(file.startswith(f"{posixpath.normpath(folder)}/") for file in wanted)
    words = [word.strip("'\"").removeprefix("./").rstrip("/") for word in step.split()]
    if step.startswith("(") or any(word.startswith("-") and word != "--test" for word in words):
        return True  # an option may name a file that is no test, or settings that choose the tests
    patterns = [word.replace("**/", "") for word in words[1:]]
    tests = source.named(npm_scripts.TEST_FILE.pattern)
    named = [file for file in tests if any(fnmatch(file, each) or file.startswith(f"{each}/") for each in patterns)]
    if not named or set(named) & set(wanted) or any(re.search(r"[{$`]", word) for word in words):
        return True
    # A file that gathers others may be how a wanted one is reached.
    stems = "|".join(re.escape(f"/{posixpath.basename(file).partition('.')[0]}") for file in wanted)
    return any(re.search(f"(?i)readdir|glob|{stems}", text) for _, text in list(source.texts(named[:_MOST_READ])))
