"""Issues written as Markdown files, and the names of tasks."""

import hashlib
import re
import unicodedata

from school_actions.core import limits
from school_actions.core.errors import InputError
from school_actions.core.records.issue import Issue
from school_actions.core.text import decode, printable
from school_actions.core.yaml_input import parse_yaml

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_HAS_KEYS = re.compile(r"(?im)\A\w+:|^[ ]*(?:title|labels)[ ]*:")  # or else it is text between two rules


def parse_issue(data: bytes, name: str) -> Issue:
    """Parse an issue file. Its first non-empty line is the title; front matter may give `title` and `labels`."""
    if len(data) > limits.ISSUE_BYTES:
        raise InputError(
            f"{name} is over the limit of {limits.ISSUE_BYTES // limits.MIB} MiB for an issue. Shorten it."
        )
    text = decode(data, name).strip()
    front = {}
    if (found := _FRONT_MATTER.match(text)) and _HAS_KEYS.search(found[1]):
        parsed = parse_yaml(f"\n{found[1]}".encode(), name)  # so that an error names the file's own line
        front = {str(key).lower(): value for key, value in parsed.items()} if isinstance(parsed, dict) else {}
        text = f"{front.get('title') or ''}\n{text[found.end() :]}".strip()
    first, _, body = text.partition("\n")
    title = re.sub(r"^#{1,6} ", "", " ".join(printable(first).split()))
    if not title:
        raise InputError(f"{name} is empty. Write the issue's title on its first line.")
    labels = front.get("labels") or []
    labels = labels if isinstance(labels, list) else str(labels).split(",")
    names = [str(label.get("name") if isinstance(label, dict) else label).strip() for label in labels]
    body = re.sub(r"\A(?:={3,}|-{3,})[ \t]*(?:\n|\Z)", "", body).strip("\n")
    return Issue(title=title, body=body, labels=names, source="file", ref=name)


def task_id(issue: Issue) -> str:
    """A name that is safe in a branch, a path and a shell, whatever the title."""
    if issue.number is not None:
        return f"issue-{issue.number}"
    stem = issue.ref.rpartition(".")[0] if issue.source == "file" and "." in issue.ref else issue.ref
    plain = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain))[:40].strip("-") or "task"
    identity = f"{issue.ref}\0{issue.digest if issue.source == 'file' else ''}"
    mark = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    return f"{slug}-{mark}" if issue.source == "file" else f"{issue.source}-{slug}-{mark}"


def opaque_id(issue: Issue) -> str:
    """Name the task of a sensitive issue file, whose name may tell as much as its title."""
    return f"task-{task_id(issue).rpartition('-')[2]}"


def check_task_id(name: str) -> str:
    """A task as a person names it: its id, or an issue's number."""
    if re.fullmatch(r"#?[0-9]+", name):
        return f"issue-{int(name.lstrip('#'))}"
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,99}", name):
        raise InputError(f"{name[:100]!r} is not the id of a task. `school report` lists them.")
    return name
