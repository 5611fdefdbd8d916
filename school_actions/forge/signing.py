"""Having GitHub sign a commit. It does so only for one that it builds itself, with no author or committer named."""

import base64
from typing import Any

from school_actions.core import limits
from school_actions.forge import lease
from school_actions.forge.api import Api
from school_actions.forge.base import Proposal, Refused
from school_actions.host.git import Git

_INLINE_BYTES = 2 * limits.MIB  # text sent inside the tree's request, which saves a call for each file
_SUBMODULE = "160000"


def signed_commit(api: Api, proposal: Proposal) -> str:
    """A signed commit at GitHub with the proposal's tree, parent and message. There is no unsigned fallback."""
    git = proposal.source
    tree, *parents = lease.content(git, proposal.commit)
    base = git.text("rev-parse", f"{parents[-1]}^{{tree}}")  # of a merge, the base: its workflows may be newer
    entries = _entries(api, git, base, tree)
    built = api.write("POST", f"{api.repo}/git/trees", {"base_tree": base, "tree": entries})["sha"] if entries else base
    message = git.run("cat-file", "commit", proposal.commit).partition(b"\n\n")[2].decode(errors="replace")
    made = api.write("POST", f"{api.repo}/git/commits", {"message": message, "tree": built, "parents": parents})
    if made["tree"]["sha"] != tree:
        raise Refused(
            f"GitHub built the tree {made['tree']['sha'][:12]} where the gate tested {tree[:12]}, so nothing was "
            "published. Turn signed commits off to push this change."
        )
    if not made["verification"]["verified"]:
        raise Refused(
            f"GitHub did not sign the commit ({made['verification']['reason']}). It signs only for the workflow's "
            "token or an App's: use one of those, or turn signed commits off."
        )
    return str(made["sha"])


def _entries(api: Api, git: Git, base: str, tree: str) -> list[dict[str, Any]]:
    fields = git.run("diff-tree", "-r", "-z", "--no-renames", base, tree).split(b"\0")[:-1]
    entries: list[dict[str, Any]] = []
    room = _INLINE_BYTES
    for facts, name in zip(fields[::2], fields[1::2], strict=True):
        old_mode, mode, old, oid, change = facts.decode().lstrip(":").split()
        if (path := _as_text(name)) is None:
            raise Refused(f"The API cannot name the file {name!r}, which is not UTF-8. Turn signed commits off.")
        mode = old_mode if change == "D" else mode
        entry: dict[str, Any] = {"path": path, "mode": mode, "type": "commit" if mode == _SUBMODULE else "blob"}
        if change == "D":
            entries.insert(0, entry | {"sha": None})  # first, so that a folder can take a file's place
        elif mode == _SUBMODULE or oid == old:
            entries.append(entry | {"sha": oid})
        elif (text := _as_text(data := git.run("cat-file", "blob", oid))) and len(data) <= room:
            room -= len(data)
            entries.append(entry | {"content": text})
        else:
            blob = {"content": base64.b64encode(data).decode(), "encoding": "base64"}
            entries.append(entry | {"sha": api.write("POST", f"{api.repo}/git/blobs", blob)["sha"]})
    return entries


def _as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None
