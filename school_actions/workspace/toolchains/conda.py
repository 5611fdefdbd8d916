"""Fetching from conda-forge, without root, into folders that every repository on this machine shares."""

import contextlib
import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from school_actions.core.errors import SchoolError
from school_actions.core.text import one_line
from school_actions.host import places, process
from school_actions.workspace import layers, network
from school_actions.workspace.context import RunContext
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.toolchains.model import Tool, Toolchain, Version, dotted, version_in

CHANNEL = "SCHOOL_CONDA_CHANNEL"  # the address of a mirror
_SECONDS = 1200
_DAY = 24 * 3600


class NotFetched(SchoolError):
    """The channel could not be reached, or lacks what was asked for."""


def versions(ctx: RunContext, tool: Tool) -> list[Version]:
    """List the tool's releases. The channel is asked once a day."""

    def fill(layer: Layer) -> Facts:
        return {"versions": _client(ctx, [tool.package])}

    key = layers.digest("versions", _channel(ctx), tool.package, time.time() // _DAY)
    found = layers.obtain(ctx, _root(ctx), key, fill).facts["versions"]
    return [version_in(text) for text in found if re.fullmatch(r"\d+(?:\.\d+)*", text)]


def fetch(ctx: RunContext, tool: Tool, version: Version) -> Toolchain:
    spec = f"{tool.package}={dotted(version)}"
    prefix = install(ctx, [spec], standalone=tool.standalone)
    usual = prefix / "bin" / tool.ask[0]
    program = prefix / tool.fetched_program
    return Toolchain(version, program if program.is_file() else usual, prefix)


def fetched(ctx: RunContext, tool: Tool) -> Iterator[Version]:
    """Yield the releases that an earlier run has fetched, which `fetch` returns with no network."""
    for marker in _root(ctx).glob("*/facts.json"):
        with contextlib.suppress(OSError, ValueError):  # another run is evicting it
            facts = json.loads(marker.read_bytes())
            if facts.get("channel") == _channel(ctx) and facts["specs"][0].startswith(f"{tool.package}="):
                version = version_in(facts["specs"][0].partition("=")[2])
                if facts["specs"] == [f"{tool.package}={dotted(version)}"]:
                    yield version


def install(ctx: RunContext, specs: Sequence[str], *, standalone: bool = False) -> Path:
    """Return the folder that holds these packages. Jobs see it at the same path, which its programs record."""

    def fill(layer: Layer) -> Facts:
        ctx.say(f"Fetching {', '.join(specs)} from conda-forge")
        _client(ctx, specs, layer.folder, standalone)
        return {"specs": list(specs), "channel": _channel(ctx)}

    return layers.obtain(ctx, _root(ctx), layers.digest(_channel(ctx), specs, standalone), fill).folder


def _root(ctx: RunContext) -> Path:
    """Return the folder of the environments, which record a toolchain's path and so are saved and restored with it."""
    return places.cache(ctx.environ) / "environments"


def _channel(ctx: RunContext) -> str:
    """Name where packages come from. A container may need those of another system."""
    return f"{network.hide_logins(ctx.environ.get(CHANNEL) or 'conda-forge')} {ctx.sandbox.native}"


def _client(ctx: RunContext, specs: Sequence[str], prefix: Path | None = None, standalone: bool = False) -> list[str]:
    with places.scratch(ctx.scratch) as cache:
        request = {
            "channel": ctx.environ.get(CHANNEL) or "conda-forge",
            "specs": list(specs),
            "prefix": str(prefix or ""),
            "standalone": standalone,
            "container": not ctx.sandbox.native,
            "cache": str(cache),
        }
        done = process.run(
            [sys.executable, "-m", f"{__package__}.conda_client"],
            cwd=Path(__file__).parents[3],  # never the repository, whose files Python would import
            env={"HOME": str(cache), **network.settings(ctx.environ)},
            stdin=json.dumps(request).encode(),
            seconds=_SECONDS,
            stop=ctx.stop,
        )
    if not done.ok:
        error = re.split(r"(?m)^[\w.]+(?:Error|Exception): ", done.stderr)[-1] or f"it ended with {done.ended}"
        raise NotFetched(one_line(network.redact(error, ctx.environ), 300))
    found: list[str] = json.loads(done.stdout)
    return found
