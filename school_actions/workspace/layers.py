"""Folders that set-up fills once and everything else only reads."""

import contextlib
import fcntl
import hashlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from school_actions.host import places
from school_actions.sandbox.base import Mount, Sandbox

_FORMAT = 1
_UNUSED_SECONDS = 14 * 24 * 3600
Facts = dict[str, Any]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([_FORMAT, parts], sort_keys=True, default=str).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Layer:
    key: str
    home: Path  # the supervisor's: no job sees this folder itself
    inside: str  # where jobs see `folder`
    facts: Facts

    @property
    def folder(self) -> Path:
        return self.home / "data"

    def mount(self, writable: bool = False) -> Mount:
        return Mount(self.folder, self.inside, writable)


def obtain(root: Path, key: str, sandbox: Sandbox, fill: Callable[[Layer], Facts], slot: str | None = None) -> Layer:
    """Return the layer for a key, filled now unless an earlier run finished it.

    It is filled in place, since installers record absolute paths. Its facts are written last, so what a killed run
    leaves is never used. Layers of one `slot` appear at one path, so that one can start as a copy of another.
    """
    home = root / key
    marker = home / "facts.json"
    inside = sandbox.place(home / "data", f"/school/env/{slot or key}")
    with places.locked(root / f"{key}.lock"):
        with contextlib.suppress(OSError, ValueError):
            os.utime(marker)
            return Layer(key, home, inside, json.loads(marker.read_bytes()))
        _evict(root)
        places.remove(home)
        (home / "data").mkdir(parents=True)
        try:
            facts = json.dumps(fill(Layer(key, home, inside, {})))
        except BaseException:
            places.remove(home)
            raise
        marker.write_text(facts)
        return Layer(key, home, inside, json.loads(facts))


def _evict(root: Path) -> None:
    for marker in root.glob("*/facts.json"):
        with contextlib.suppress(OSError), (root / f"{marker.parent.name}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if time.time() - marker.stat().st_mtime > _UNUSED_SECONDS:
                marker.unlink()
                places.remove(marker.parent)
