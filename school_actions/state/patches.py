"""Saved patches, which must come back byte for byte.

One that the sanitiser would change, or that is sensitive or large, stays off the state branch: it is kept under a
ref of its own, which no clone fetches, until its task no longer needs it.
"""

import contextlib

from school_actions.core import limits
from school_actions.core.records.task import Task
from school_actions.host.git import Remote, complaint
from school_actions.state.branch import BRANCH, StateBranch, StateError
from school_actions.state.snapshot import Changes, Snapshot
from school_actions.state.tasks import FOLDER

_FILE = "candidate.patch"


def aside(place: str) -> bool:
    return place.startswith("refs/")


def place_for(branch: StateBranch, name: str, patch: bytes, sensitive: bool) -> str:
    """Where the patch is kept. A ref is written now; a path is for the caller to write with its other changes."""
    if not sensitive and len(patch) <= limits.MIB:
        with contextlib.suppress(UnicodeDecodeError):
            if branch.sanitiser.text(patch.decode()) == patch.decode():
                return f"{FOLDER}/{name}.patch"
    ref = f"refs/school/kept/{name}"
    write_aside(branch, ref, _FILE, patch)
    return ref


def write_aside(branch: StateBranch, ref: str, name: str, data: bytes) -> None:
    """Keep one file under a ref of its own."""
    git = branch.git
    blob = git.text("hash-object", "-w", "--stdin", stdin=data)
    tree = git.text("mktree", stdin=f"100644 blob {blob}\t{name}\n".encode())
    commit = git.text("commit-tree", "--no-gpg-sign", "-m", f"Keep {ref.rpartition('/')[2]}", tree)
    git.run("update-ref", ref, commit)
    if branch.remote:
        for _ in range(3):
            if not (done := git.push(branch.remote, f"+{commit}:{ref}")).returncode:
                return
        raise StateError(f"{name} could not be saved as {ref}: {complaint(done)}")


def read_aside(branch: StateBranch, ref: str, name: str) -> bytes | None:
    if branch.remote and not branch.git.find_commit(ref):
        branch.git.fetch(branch.remote, f"+{ref}:{ref}")
    done = branch.git.attempt("cat-file", "blob", f"{ref}:{name}")
    return None if done.returncode else done.stdout


def load(branch: StateBranch, state: Snapshot, place: str) -> bytes | None:
    return read_aside(branch, place, _FILE) if aside(place) else state.read(place)


def tidy(state: Changes, task: Task, *strays: str | None) -> Task:
    """Keep the patches that something still needs, and a held task's last one for a person."""
    needed = {task.resume, task.candidate if task.state != "done" else None}
    needed |= {task.unfinished.number} if task.unfinished else set()
    if task.state != "done":
        counted = [attempt.number for attempt in task.attempts if attempt.counts]
        needed |= {*counted[-1:], task.rebase.attempt if task.rebase else None}  # the next brief shows the last
    needed |= {len(task.attempts)} if task.state == "held" else set()
    kept = task.but(patches={number: place for number, place in task.patches.items() if number in needed})
    discard(state, kept, *task.patches.values(), *strays)
    if task.exam_ref and task.fate and task.state == "done":  # no rebase or further round will need it
        state.dropped_refs.add(task.exam_ref)
        return kept.but(exam_ref=None)
    return kept


def discard(state: Changes, task: Task, *places: str | None) -> None:
    """Delete those of `places` that the task does not name. Two attempts may share one."""
    for place in set(filter(None, places)) - set(task.patches.values()):
        if aside(place):
            state.dropped_refs.add(place)
        else:
            state.delete(place)


def recipe(remote: Remote | None, place: str) -> str:
    """The command with which a person applies the patch."""
    ref, path = (place, _FILE) if aside(place) else (BRANCH, place)
    source = f"git fetch origin {ref} && git show FETCH_HEAD" if remote else f"git show {ref}"
    return f"{source}:{path} | git apply"
