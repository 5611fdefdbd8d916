"""Reading and editing, from the host, a copy in which untrusted code may have put links."""

import contextlib
import os
from pathlib import Path

from school_actions.core import limits
from school_actions.host import places
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_SOURCE_BYTES = 8 * limits.MIB


def within(workspace: Workspace, path: str) -> Path | None:
    """The file on the host, unless a link or `..` would lead out of the copy."""
    file = workspace.folder.resolve() / path
    return file if os.path.realpath(file) == str(file) and file.is_relative_to(workspace.folder.resolve()) else None


def read(workspace: Workspace, path: str, limit: int = _SOURCE_BYTES) -> bytes | None:
    file = within(workspace, path)
    data = places.read_untrusted(file, limit) if file else None
    return data if data is not None and len(data) <= limit else None


def write(workspace: Workspace, path: str, data: bytes | None) -> None:
    """Replace a file of the copy, or with None remove it."""
    if file := within(workspace, path):
        with contextlib.suppress(OSError):  # the run then shows the lack
            mode = file.stat().st_mode & 0o777 if file.exists() else 0o644
            file.unlink(missing_ok=True)
            if data is not None:
                file.write_bytes(data)
                file.chmod(mode)


def tracked(workspace: Workspace, project: Project) -> list[str]:
    """The project's files in this copy's tree, from the repository's root."""
    prefix = f"{project.path}/" if project.path else ""
    return [path for path in workspace.ctx.trees.entries(workspace.copy.tree) if path.startswith(prefix)]
