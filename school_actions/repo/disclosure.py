"""What the repository shows to every reader, and what only its sensitive files hold."""

import os
from collections.abc import Mapping, Sequence

from school_actions.core import globs, limits, views
from school_actions.core.config.root import PATH, Config
from school_actions.core.records.gate import Gate
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import lenient
from school_actions.repo.trees import SUBMODULE, Trees

_SHORTEST_LINE = 8  # characters: a shorter one says too little to be a quotation
_READ = 4 * limits.MIB  # of the sensitive files, the smallest first


def sanitiser_for(trees: Trees, commit: str, config: Config, environ: Mapping[str, str]) -> Sanitiser:
    """Make the sanitiser of a run. A value that the commit's open files hold is no secret."""
    closed = [*config.sensitive.paths, PATH]  # a command in the config may be how a secret gets out

    def is_public(value: str) -> bool:
        named = any(value in path and not globs.matches(path, closed) for path in trees.entries(commit))
        return named or ("\n" not in value and bool(_held(trees, commit, [value], closed)))

    return Sanitiser.from_environment(environ, config.key_names, is_public)


def quotations(trees: Trees, commit: str, hidden: Sequence[str], text: str) -> list[str]:
    """Find the lines that the text repeats from hidden files and that no open file holds, the longest first."""
    entries = trees.entries(commit).items()
    files = [entry for path, entry in entries if entry.mode != SUBMODULE and globs.matches(path, hidden)]
    chosen, room = [], _READ
    for entry in sorted(files, key=lambda entry: entry.size):
        room -= entry.size
        if room >= 0:
            chosen.append(entry.oid)
    lines = {line.strip() for data in trees.blobs(chosen) for line in lenient(data).splitlines()}
    starts = {text[at : at + _SHORTEST_LINE] for at in range(len(text) - _SHORTEST_LINE + 1)}
    quoted = [line for line in lines if line[:_SHORTEST_LINE] in starts and line in text and "\0" not in line]
    if not quoted:
        return []
    return sorted(set(quoted) - _held(trees, commit, quoted, hidden), key=len, reverse=True)


def screened_gate(trees: Trees, gate: Gate, hidden: Sequence[str]) -> Gate:
    """Return a verdict without what tests printed, and with only those words of their ids that open files hold."""
    if not hidden:
        return gate
    gate = views.screened(gate, hidden)
    tree = gate.tree if gate.tree and trees.git.maybe("cat-file", "-t", gate.tree) else gate.base
    lists: dict[str, list[str]] = {name: getattr(gate, name) for name in views.TESTS}
    ids = [*(each.test for each in gate.witnesses), *(test for tests in lists.values() for test in tests)]
    paths = [path for path in trees.entries(tree) if not globs.matches(path, hidden)]
    known = set(views.WORD.findall(" ".join([views.IN_SENSITIVE_FILE, *paths])))
    if doubtful := set(views.WORD.findall(" ".join(ids))) - known:
        known |= _held(trees, tree, sorted(doubtful), hidden, "--word-regexp")
    return gate.but(
        witnesses=[each.but(test=views.blanked(each.test, known)) for each in gate.witnesses],
        **{name: [views.blanked(test, known) for test in tests] for name, tests in lists.items()},
    )


def _held(trees: Trees, commit: str, values: Sequence[str], closed: Sequence[str], *flags: str) -> set[str]:
    """Return those of the values that a file outside `closed` holds. They reach git on no command line."""
    wanted = os.fsencode("\n".join(values))
    done = trees.git.attempt("grep", "-zoIF", *flags, "--no-line-number", "--no-color", "-f", "-", commit, stdin=wanted)
    found = set()
    for row in done.stdout.split(b"\n"):
        place, _, value = os.fsdecode(row).partition("\0")
        if value and not globs.matches(place.removeprefix(f"{commit}:"), closed):
            found.add(value)
    return found
