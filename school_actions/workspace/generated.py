"""What set-up leaves in a checkout: keeping it, and putting it into other copies."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from school_actions.repo.source import Source
from school_actions.sandbox.base import Mount, Sandbox
from school_actions.workspace.command_env import Copy
from school_actions.workspace.layers import Facts, Layer, digest

_BY_PRODUCTS = re.compile(
    r"(^|/)(\.git|__pycache__|\.eggs|\.pytest_cache|\.pdm-build|build/(lib|bdist|temp|scripts)[^/]*)$"
    r"|\.egg-info/SOURCES\.txt$"
)
# Made from the manifests alone, so good for every tree that has the same manifests.
_INERT = re.compile(
    r"\.(egg|dist)-info/|(^|/)(_*(scm_|static_)?version_*\.(py|pyi|txt)|VERSION|\.gitignore|\.pdm-python|go\.sum"
    r"|[\w.-]*[.-]lock(\.\w+)?|\.yarn/.*|\.pnp\..*|\.husky/_/.*)$"
)
# Tools write into these, inside a folder of dependencies that is otherwise read-only.
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


def keep(checkout: Path, source: Source, layer: Layer, folders: Collection[str]) -> Facts:
    """Move the checkout's new files into the layer. Folders of dependencies stay whole, to be mounted."""
    files: list[str] = []
    kept: list[str] = []
    for name, whole in list(_new(checkout, "", source, folders)):
        target = layer.home / "generated" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(checkout / name, target)
        (kept if whole else files).append(name)
        for cache in _TOOL_CACHES if whole else ():
            if (target / cache).is_symlink() or (target / cache).is_file():
                (target / cache).unlink()
            (target / cache).mkdir(exist_ok=True)
    return {"files": files, "kept": kept, "depends": "manifests" if all(map(_INERT.search, files)) else "tree"}


def _new(checkout: Path, prefix: str, source: Source, folders: Collection[str]) -> Iterator[tuple[str, bool]]:
    for entry in os.scandir(checkout / prefix):
        name = prefix + entry.name
        if _BY_PRODUCTS.search(name) or name in source.everything:  # a tracked file is always as its tree has it
            continue
        if entry.is_dir(follow_symlinks=False):
            os.chmod(entry.path, stat.S_IRWXU | entry.stat().st_mode)
            dependencies = entry.name in folders or os.path.lexists(f"{entry.path}/pyvenv.cfg")
            if dependencies and not any(path.startswith(f"{name}/") for path in source.everything):
                yield name, True
            else:
                yield from _new(checkout, f"{name}/", source, folders)
        elif entry.is_symlink() or entry.is_file():
            yield name, False


def restore(layer: Layer, copy: Copy, sandbox: Sandbox, *, files: bool = True) -> list[Mount]:
    """Put what the layer keeps into a copy, wherever the copy has nothing of its own."""
    mounts = []
    for name in layer.facts["files"] if files else ():
        if target := _vacant(copy, name):
            shutil.copy2(layer.home / "generated" / name, target, follow_symlinks=False)
    for name in layer.facts["kept"]:
        if not (target := _vacant(copy, name)):
            continue
        kept, inside = layer.home / "generated" / name, f"{copy.inside}/{name}"
        if sandbox.place(kept, inside) != inside:
            duplicate(kept, target)
            continue
        target.mkdir()
        mounts.append(Mount(kept, inside))
        for cache in _TOOL_CACHES:
            # Beside the side folder, not in it, so that no job can swap it for a link before the next mount.
            writable = copy.side.with_name("cache") / digest(name, cache)
            writable.mkdir(parents=True)
            mounts.append(Mount(writable, f"{inside}/{cache}", writable=True))
    return mounts


def _vacant(copy: Copy, name: str) -> Path | None:
    """Return the place for a generated path, unless it is taken or a link in the tree would lead it elsewhere."""
    target = copy.folder / name
    above = [copy.folder / parent for parent in Path(name).parents]
    if os.path.lexists(target) or any(p.is_symlink() or p.is_file() for p in above):
        return None
    target.parent.mkdir(parents=True, exist_ok=True)
    copy.generated.add(name)
    return target


def sow(layer: Layer, seed: str, target: Path, immutable: str) -> None:
    """Duplicate a folder of a layer. Files whose names end in `immutable` become links to where jobs see them."""
    start = len(str(layer.folder))

    def link_or_copy(file: str, to: str) -> None:
        if file.endswith(immutable):
            os.symlink(layer.inside + file[start:], to)
        else:
            shutil.copy(file, to)

    duplicate(layer.folder / seed, target, link_or_copy if immutable else shutil.copy2)


def duplicate(source: Path, target: Path, copy: Callable[[str, str], object] = shutil.copy2) -> None:
    """Copy a folder that a job filled: links stay links, and pipes and sockets are left out."""

    def special(folder: str, names: list[str]) -> list[str]:
        return [each.name for each in os.scandir(folder) if not (each.is_symlink() or each.is_dir() or each.is_file())]

    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True, ignore=special, copy_function=copy, dirs_exist_ok=True)
