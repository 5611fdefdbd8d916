"""A stand-in for Docker's client, with no engine: it takes the same arguments, and bubblewrap plays the container.

It knows only the options that `docker run` documents and we use, so a misspelt one fails as it would for real.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path


def install(folder, mode=""):
    """A folder for PATH. `mode`: "down" (no engine), "open" (ignores read-only), "oom" or "stuck"."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "mode").write_text(mode)
    program, bwrap = folder / "docker", shutil.which("bwrap")  # now: the client's own PATH is only this folder
    program.write_text(f'#!/bin/sh\nexec {sys.executable} -IS {__file__} {folder} {bwrap} "$@"\n')
    program.chmod(0o755)
    return folder


def calls(folder):
    return [json.loads(line) for line in (folder / "calls").read_text().splitlines()]


def run(bwrap, arguments, mode):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ("interactive", "init", "read-only"):
        parser.add_argument(f"--{flag}", action="store_true")
    single = "name cap-drop security-opt network user memory memory-swap log-driver pids-limit shm-size workdir"
    for option in (*single.split(), "entrypoint"):
        parser.add_argument(f"--{option}")
    for option in ("tmpfs", "env", "mount"):
        parser.add_argument(f"--{option}", action="append", default=[])
    parser.add_argument("image")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    given = parser.parse_args(arguments)
    argv = [bwrap, "--unshare-all", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    argv += ["--cap-drop", given.cap_drop] if given.cap_drop else []
    argv += [] if given.network == "none" else ["--share-net"]
    for folder in filter(
        os.path.exists, ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/resolv.conf", "/etc/hosts")
    ):
        argv += ["--ro-bind", folder, folder]
    # Like the official Python images, this one has a Python of its own, with pip.
    argv += ["--ro-bind", sys.base_prefix, "/image"]
    for tmpfs in given.tmpfs:
        argv += ["--tmpfs", tmpfs.partition(":")[0]]
    for mount in given.mount:
        fields = dict(field.partition("=")[::2] for field in next(csv.reader([mount])))
        assert fields["type"] == "bind" and os.path.exists(fields["source"])
        assert not Path(fields["source"]).is_socket(), "Docker Desktop carries no socket"
        argv += [
            "--ro-bind" if "readonly" in fields and mode != "open" else "--bind",
            fields["source"],
            fields["target"],
        ]
    env = {"PATH": "/image/bin:/usr/bin:/bin", "LD_LIBRARY_PATH": "/image/lib"}
    env |= dict(pair.split("=", 1) for pair in given.env)
    return subprocess.call([*argv, "--chdir", given.workdir, given.entrypoint, *given.command], env=env)


def main(folder, bwrap, verb, *arguments):
    mode = (folder / "mode").read_text()
    with (folder / "calls").open("a") as log:
        print(json.dumps([verb, *arguments]), file=log)
    if mode == "down":
        print("docker: Cannot connect to the Docker daemon. Is the docker daemon running?", file=sys.stderr)
        return 125
    if verb == "inspect":
        print(str(mode == ("oom" if "OOMKilled" in arguments[0] else "stuck")).lower())
        return 0
    return run(bwrap, arguments, mode) if verb == "run" else int(verb != "rm" or mode == "stuck")


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
