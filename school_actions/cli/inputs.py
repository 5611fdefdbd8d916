"""Files and changes that a person names on the command line."""

import argparse
import json
import re
from pathlib import Path

from school_actions.core import limits
from school_actions.core.errors import InputError
from school_actions.core.issue_file import parse_issue
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.text import decode, storable
from school_actions.gate.terms import Terms
from school_actions.repo.trees import DoesNotApply, Trees
from school_actions.runtime.school import School

# A header that git would not apply: from --color or --no-prefix, or with white space that an editor put at its end.
_ALTERED = re.compile(rb"(?m)\A\x1b\[|^diff --git (\S+) \1$|^diff --git .*(\r|[ \t]$)")
# Editors and chats strip blank lines of context from a patch's end. git takes those that the last hunk lacks.
_BLANK_CONTEXT = b"\n" * 20


def read_file(path: Path, limit: int, what: str) -> bytes:
    """At most one byte more than the limit, so that whoever parses it can refuse it without reading it all."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"The {what} {path} cannot be read ({error.strerror}). Check the path.") from error


def read_issue(path: Path) -> Issue:
    return parse_issue(read_file(path, limits.ISSUE_BYTES, "issue file"), storable(path.name))


def read_patch(trees: Trees, base: str, path: Path) -> bytes:
    """Read a patch file. One that may fail only for how it was saved is refused, so that it gets no verdict."""
    patch = saved = read_file(path, limits.PATCH_BYTES, "patch")
    if not saved or len(saved) > limits.PATCH_BYTES:
        return saved
    if json.detect_encoding(saved) != "utf-8":  # with no mark, its lines are the project's bytes, in any encoding
        patch = decode(saved, str(path), keep_line_ends=True).encode()
    if patch.count(b"\r\n") == patch.count(b"\n"):  # git ends its own lines with LF, even in a patch of CRLF files
        patch = patch.replace(b"\r\n", b"\n")
    try:
        trees.apply(base, patch + _BLANK_CONTEXT)
    except DoesNotApply as error:
        if patch != saved or _ALTERED.search(patch):
            raise InputError(
                f"The patch {path} does not apply ({error}), and it is not as git saves one: its encoding, line "
                "endings, colours or prefixes differ. Write it with `git diff --binary --no-color "
                "--src-prefix=a/ --dst-prefix=b/ --output=FILE`."
            ) from error
    return patch + _BLANK_CONTEXT


def gate_change(school: School, args: argparse.Namespace) -> Gate:
    """Run the gate on what --head or --patch names, or else on the working tree. The base is the school's policy."""
    from school_actions.stages.verify import examine

    trees, base, terms = school.trees, school.policy, Terms(chore=args.chore)
    if args.patch:
        return examine(school, base, read_patch(trees, base, args.patch), terms)
    if args.head:
        return examine(school, base, trees.merged(base, school.user.commit_of(args.head)), terms)
    # What the base has gained since the working tree left it is not the working tree's doing.
    head = trees.commit(trees.working_tree(), school.user.maybe("rev-parse", "--verify", "HEAD"), "The working tree")
    return examine(school, base, trees.merged(base, head), terms)
