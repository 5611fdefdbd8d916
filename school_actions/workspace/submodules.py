"""Fetching the commits of submodules that the clone lacks, from where the default branch says they are."""

import posixpath
import re
from collections.abc import Iterator

from school_actions.repo.source import Source
from school_actions.repo.trees import SUBMODULE
from school_actions.workspace import network
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.setup import SetUp

_FETCH = 'git init -q --bare "$1" && git -C "$1" -c protocol.file.allow=never fetch -q --depth=1 -- "$2" "$3"'


def provide(setup: SetUp, source: Source) -> None:
    """Fetch the missing submodules. One that cannot be had stays empty, with a note: tests may not need it."""
    trees = setup.ctx.trees
    missing = {p: e.oid for p, e in source.everything.items() if e.mode == SUBMODULE and not trees.has(e.oid)}
    addresses = dict(_addresses(setup)) if missing else {}
    for path, commit in missing.items():
        detail = "The default branch gives no HTTP address for it."
        if re.match(r"https?://", addresses.get(path, "")):
            try:
                trees.borrow(_fetch(setup, addresses[path], commit).folder / "objects")
                continue
            except SetupFailed as error:
                detail = error.reason.detail
        message = f"The submodule {path} is empty, since its commit is not here. Check submodules out first."
        setup.note("submodule-missing", message, detail)


def _fetch(setup: SetUp, url: str, commit: str) -> Layer:
    def fill(layer: Layer) -> Facts:
        around = CommandEnv({"GIT_TERMINAL_PROMPT": "0"}, mounts=[layer.mount(True)])
        done = setup.run(["sh", "-c", _FETCH, "-", layer.inside, url, commit], around, credentials=True)
        if not done.ok:
            raise setup.failure("fetching a submodule", done)
        return {}

    return setup.layer(["submodule", url, commit], fill)


def _addresses(setup: SetUp) -> Iterator[tuple[str, str]]:
    ctx = setup.ctx
    listing = ctx.trees.git.maybe("config", "-z", "--list", f"--blob={ctx.policy}:.gitmodules") or ""
    settings = {key: value for key, _, value in (row.partition("\n") for row in listing.split("\0"))}
    origin = network.hide_logins(ctx.trees.user.maybe("config", "remote.origin.url") or "")
    for key, path in settings.items():
        if key.endswith(".path"):
            url = settings.get(f"{key.removesuffix('path')}url", "")
            if url.startswith(("./", "../")):
                scheme, separator, rest = origin.partition("://")
                url = scheme + separator + posixpath.normpath(f"{rest}/{url}")
            yield path, url
