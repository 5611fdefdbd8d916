"""Files and changes that a person names on the command line."""

import argparse
import contextlib
from pathlib import Path

from school_actions.core import limits
from school_actions.core.errors import InputError
from school_actions.core.issue_file import parse_issue
from school_actions.core.patch_file import readings
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.text import storable
from school_actions.repo.trees import DoesNotApply, Trees
from school_actions.runtime.school import School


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
    """The first reading that applies. If none does, the gate says why the file as it is does not."""
    saved = read_file(path, limits.PATCH_BYTES, "patch")
    for patch in readings(saved) if len(saved) <= limits.PATCH_BYTES else ():
        with contextlib.suppress(DoesNotApply):
            trees.apply(base, patch)
            return patch
    return saved


def gate_change(school: School, args: argparse.Namespace) -> Gate:
    """Run the gate on what --head or --patch names, or else on the working tree. The base is the school's policy."""
    from school_actions.stages.verify import examine

    if args.patch:
        return examine(school, school.policy, read_patch(school.trees, school.policy, args.patch))
    if args.head:
        return examine(school, school.policy, school.trees.merged(school.policy, school.user.commit_of(args.head)))
    return examine(school, school.policy, school.trees.working_tree())
