"""The bookbag between jobs: one tar file in an artifact, whose name ends with its digest and travels as a job output.

The receiver takes from each job only the records that are that job's to add. So the job that ran the student cannot
hand over a verdict, even if the sandbox has failed.
"""

import hashlib
import io
import re
import tarfile
from collections.abc import Mapping
from pathlib import Path

from school_actions.core import limits
from school_actions.core.errors import SchoolError
from school_actions.runtime import rebasing, screenshots

PREFIX = "school-bookbag"
_WORK = ("work.json", "patch.diff")
_REBASED = (rebasing.START, "entire.json", "review.json")  # after a clean rebase, the earlier review stands
# In the order of the jobs. Admission also brings back the exam, work and verdict that an earlier attempt paid for.
WRITTEN_BY = {
    "admit": ("admission.json", "exam.json", *_WORK, "gate.json", *_REBASED, *screenshots.NAMES),
    "attempt": (
        "preflight.json",
        "exam.json",
        "context.json",
        "brief.md",
        *_WORK,
        "trajectory.json",
        "checkpoints.bundle",
        "attempt.meter",
    ),
    "verify": ("gate.json", "marks.json"),
    "review": ("entire.json", "review.json", "wording.json", "review.meter"),
}
_FILES = frozenset(name for names in WRITTEN_BY.values() for name in names)


def pack(folder: Path, target: Path, label: str) -> Path:
    """Write the bookbag into the folder `target`. The file's name is also its artifact's."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name in sorted(name for name in _FILES if (folder / name).is_file()):
            member, data = tarfile.TarInfo(name), (folder / name).read_bytes()
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    digest = hashlib.sha256(buffer.getvalue()).hexdigest()
    target.mkdir(parents=True, exist_ok=True)
    file = target / "-".join([PREFIX, re.sub(r"[^\w-]", "-", label), digest])
    file.write_bytes(buffer.getvalue())
    return file


def unpack(data: bytes, folder: Path, names: frozenset[str] = _FILES) -> None:
    """Add those of the named files that the folder lacks: all of them, or none if the archive is damaged."""
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            members = [member for member in tar if member.name in names and member.isfile() and not member.issparse()]
            files = {member.name: file.read() for member in members if (file := tar.extractfile(member))}
    except tarfile.TarError as error:
        raise SchoolError(f"The packed bookbag is damaged ({error}). Use /retry.") from error
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    for name, content in files.items():
        if not (folder / name).exists():
            (folder / name).write_bytes(content)


def receive(downloads: Path, tickets: Mapping[str, str], folder: Path) -> None:
    """Rebuild the bookbag from what each job said it sent. What came before a bad artifact is kept."""
    for job, names in WRITTEN_BY.items():
        if ticket := tickets.get(job):
            unpack(_checked(downloads, job, ticket), folder, frozenset(names))


def _checked(downloads: Path, job: str, ticket: str) -> bytes:
    named = re.fullmatch(rf"{PREFIX}-[\w-]*-([0-9a-f]{{64}})", ticket)
    if named is None or not (downloads / ticket).is_file():
        raise SchoolError(f"The bookbag from the {job} job is missing; artifacts expire. Use /retry.")
    with (downloads / ticket).open("rb") as file:
        data = file.read(limits.BOOKBAG_BYTES)
    if hashlib.sha256(data).hexdigest() != named[1]:
        raise SchoolError(
            f"The bookbag from the {job} job does not have the digest that the job gave, so it is not used. "
            "Find out what else in this run writes artifacts."
        )
    return data
