"""The cache: folders that set-up fills once and everything else only reads."""

import contextlib
import fcntl
import hashlib
import json
import os
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from school_actions.core import limits
from school_actions.core.errors import InputError
from school_actions.host import places
from school_actions.sandbox.base import Mount
from school_actions.workspace.context import RunContext

_FORMAT = 2
_CACHE_MB = 10_240
_DAY = 24 * 3600
_UNUSED_SECONDS = 14 * _DAY
_FRESH_SECONDS = 7 * _DAY  # for what was downloaded, since a range of versions comes to mean newer ones
# What a fill learned. Two keys mean something here: `partial` (something failed) and `hosts` (it downloaded).
Facts = dict[str, Any]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([_FORMAT, parts], sort_keys=True, default=str).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Layer:
    home: Path  # the supervisor's: no job sees this folder itself
    inside: str  # where jobs see `folder`
    facts: Facts

    @property
    def key(self) -> str:
        """Names this one filling, so that a layer which is built on it is filled again whenever this one is."""
        return self.home.name

    @property
    def folder(self) -> Path:
        return self.home / "data"

    def mount(self, writable: bool = False) -> Mount:
        return Mount(self.folder, self.inside, writable)


def obtain(
    ctx: RunContext,
    root: Path,
    key: str,
    fill: Callable[[Layer], Facts],
    slot: str | None = None,
    suits: Callable[[Facts], bool] = lambda facts: True,
) -> Layer:
    """Return a whole layer of this key that `suits`, which is filled now if there is none.

    It is filled in place, since installers record absolute paths. Its facts are written last, so what a killed run
    leaves is never used. Layers of one `slot` appear at one path, so that one can start as a copy of another.
    """

    def at(home: Path) -> Layer:
        return Layer(home, ctx.sandbox.place(home / "data", f"/school/env/{slot or key}"), {})

    with places.locked(root / f"{key}.lock"):
        for home in sorted(root.glob(f"{key}-*")):
            facts = _facts(home)
            if facts is not None and _is_reusable(home, facts, ctx) and suits(facts) and _is_whole(home):
                _mark_used(home, ctx)
                return replace(at(home), facts=facts)
        _evict(root, key, _size_limit(ctx.environ))
        layer = at(root / f"{key}-{secrets.token_hex(4)}")
        layer.folder.mkdir(parents=True)
        try:
            facts = fill(layer)
            contents = _contents(layer.home)
            (layer.home / "contents.json").write_text(json.dumps(contents))
            text = json.dumps(facts | {"bytes": sum(contents.values()), "filled": time.time()})
            (layer.home / "facts.json").write_text(text)
            _mark_used(layer.home, ctx)
        except BaseException:
            places.remove(layer.home)
            raise
        _evict(root, key, _size_limit(ctx.environ))
        return replace(layer, facts=json.loads(text))


def _facts(home: Path) -> Facts | None:
    try:
        facts: Facts = json.loads((home / "facts.json").read_bytes())
    except (OSError, ValueError):
        return None
    return facts


def _is_spent(facts: Facts) -> bool:
    """Tell whether a layer is good only for the commands that already use it."""
    return bool(facts.get("partial") or (facts.get("hosts") and time.time() - facts["filled"] > _FRESH_SECONDS))


def _is_reusable(home: Path, facts: Facts, ctx: RunContext) -> bool:
    return not _is_spent(facts) or _user_link(home, ctx).is_symlink()


def _contents(home: Path) -> dict[str, int]:
    sizes = {}
    for parent, folders, files in os.walk(home):
        prefix = parent[len(str(home)) + 1 :]
        for name in (*files, *(name for name in folders if os.path.islink(f"{parent}/{name}"))):
            sizes[os.path.join(prefix, name)] = os.lstat(f"{parent}/{name}").st_size
    return sizes


def _is_whole(home: Path) -> bool:
    """Tell whether every file is still there at its size. One that is not whole is marked for removal."""
    with contextlib.suppress(OSError, ValueError):
        contents = json.loads((home / "contents.json").read_bytes())
        if (home / "data").is_dir() and all(os.lstat(f"{home}/{name}").st_size == contents[name] for name in contents):
            return True
    (home / "facts.json").unlink(missing_ok=True)
    return False


def _user_link(home: Path, ctx: RunContext) -> Path:
    """Return the link to a command's scratch folder, which leads nowhere once the command has ended."""
    return home / f"user-{digest(ctx.scratch)}"


def _mark_used(home: Path, ctx: RunContext) -> None:
    os.utime(home / "facts.json")
    for link in home.glob("user-*"):
        if not link.exists():
            link.unlink()
    if not _user_link(home, ctx).is_symlink():
        _user_link(home, ctx).symlink_to(ctx.scratch)


def _size_limit(environ: Mapping[str, str]) -> int:
    given = environ.get("SCHOOL_CACHE_MB", "").strip() or str(_CACHE_MB)
    if not given.isdecimal():
        raise InputError(f"SCHOOL_CACHE_MB is {given!r}. Set it to a whole number of MiB.")
    return int(given) * limits.MIB


def _evict(root: Path, held: str, limit: int) -> None:
    """Remove layers that are of no more use, then the least recently used until the rest fit within `limit`.

    A layer that a running command fills or uses always stays. `held` is the key whose lock the caller has.
    """
    layers = []
    for home in filter(Path.is_dir, root.glob("[0-9a-f]" * 24 + "*")):
        facts, used = _facts(home), 0.0
        with contextlib.suppress(OSError):
            used = (home / "facts.json").stat().st_mtime if facts is not None and not _is_spent(facts) else 0.0
        layers.append((used, home, (facts or {}).get("bytes", 0)))
    total = sum(size for _, _, size in layers)
    for used, home, size in sorted(layers):
        if total <= limit and time.time() - used < _UNUSED_SECONDS:
            return
        key = home.name.partition("-")[0]
        with contextlib.suppress(OSError), (root / f"{key}.lock").open("a") as lock:
            if key != held:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not any(link.exists() for link in home.glob("user-*")):
                (home / "facts.json").unlink(missing_ok=True)
                places.remove(home)
                total -= size
