"""The conda client, as a program: its threads can abort an interpreter that is shutting down.

It reads a request as JSON on standard input. No package's own scripts are run.
"""

import asyncio
import json
import os
import platform
import sys
from pathlib import Path
from typing import Any

import rattler


async def serve(request: dict[str, Any]) -> list[str]:
    """Install `specs` into `prefix`; without a prefix, return the versions that match them."""
    cache, channels, specs = Path(request["cache"]), [request["channel"]], request["specs"]
    here, system = rattler.Platform.current(), [each.into_generic() for each in rattler.VirtualPackage.detect()]
    if request["container"] and not here.is_linux:
        here = rattler.Platform("linux-aarch64" if platform.machine() == "arm64" else "linux-64")
        assumed = {"__unix": "0", "__linux": "5.10", "__glibc": "2.28"}
        system = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in assumed.items()
        ]
    platforms, gateway = [here, rattler.Platform("noarch")], rattler.Gateway(cache_dir=cache / "repodata")
    if not request["prefix"]:
        found = await gateway.query(channels, platforms, specs, recursive=False)
        return sorted({str(record.version) for records in found for record in records})
    records = await rattler.solve(channels, specs, gateway, platforms=platforms, virtual_packages=system)
    if request["standalone"]:
        names = {spec.partition("=")[0] for spec in specs}
        records = [record for record in records if record.name.normalized in names]
    await rattler.install(records, request["prefix"], cache_dir=cache / "packages", platform=here, show_progress=False)
    return []


if __name__ == "__main__":
    print(json.dumps(asyncio.run(serve(json.load(sys.stdin)))), flush=True)
    os._exit(0)
