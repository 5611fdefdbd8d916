"""Fakes of FirstMate's scripts and Orca's program, held to their documented command lines.

Worktrees are real, and a terminal is a real detached shell. As a script: `fake_crew.py FOLDER PROGRAM ARGUMENTS...`.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

SCRIPTS = ("fm-brief.sh", "fm-spawn.sh", "fm-teardown.sh")
MODES = ("no-mistakes", "direct-PR", "local-only")


class FakeCrew:
    """Faults: `a-mac`, `orca-starting`, `spawn-fails`, `dead-terminal`, `teardown-fails`, `create-refused`."""

    def __init__(self, folder, *faults, firstmate=True, orca=True):
        self.folder, self.home = Path(folder), Path(folder, "firstmate")
        programs = [self.home / "bin" / name for name in SCRIPTS if firstmate] + [self.folder / "bin/orca"] * orca
        for path in programs:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(
                f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", __file__, str(folder), path.name])} "$@"\n'
            )
            path.chmod(0o755)
        (self.folder / "bin").mkdir(parents=True, exist_ok=True)
        (self.folder / "faults").write_text(" ".join(faults))
        (self.folder / "calls").touch()
        # An Orca that whoever runs the tests has installed must stay out of reach.
        path = [entry for entry in os.environ["PATH"].split(":") if not Path(entry, "orca").exists()]
        self.environ = {"PATH": ":".join([str(self.folder / "bin"), *path]), "FM_HOME": str(self.home)}

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    @property
    def commands(self):
        """Such as `fm-spawn.sh` or `orca worktree rm`."""
        words = (call["argv"][:3] if call["argv"][0] == "orca" else call["argv"][:1] for call in self.calls)
        return [" ".join(word for word in call if not word.startswith("-")) for call in words]

    @property
    def worktrees(self):
        return sorted(self.folder.glob("worktrees/*"))


def _git(folder, *args):
    subprocess.run(["git", "-C", str(folder), *args], check=True, capture_output=True)


def _parse(args, *positional, required=(), optional=(), switches=()):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in positional:
        parser.add_argument(name)
    for name in (*required, *optional):
        parser.add_argument(f"--{name}", required=name in required)
    for name in switches:
        parser.add_argument(f"--{name}", action="store_true")
    return parser.parse_args(args)


class _Machine:
    def __init__(self, folder):
        self.folder, self.faults = folder, (folder / "faults").read_text().split()

    def create(self, project, name, branch, base):
        path = self.folder / "worktrees" / name
        _git(project, "worktree", "add", "-b", branch, str(path), base)
        return path

    def terminal(self, worktree, command):
        if "dead-terminal" not in self.faults:
            with (self.folder / "terminal.log").open("a") as log:
                streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                subprocess.Popen(command, shell=True, cwd=worktree, start_new_session=True, **streams)

    def remove(self, worktree_id):
        project, path = worktree_id.split("::")
        _git(project, "worktree", "remove", "--force", path)

    def orca(self, args):
        assert args.pop() == "--json"
        known = self.folder / "repos"
        match args:
            case ["status"]:
                state = "starting" if "orca-starting" in self.faults else "ready"
                return {"runtime": {"reachable": True, "state": state}, "added_later": 1}
            case ["repo", "show", "--repo", repo] if known.exists() and repo == f"path:{known.read_text()}":
                return {"repo": {"id": known.read_text()}}
            case ["repo", "add", "--path", path]:
                known.write_text(path)
                return {"repo": {"id": path}}
            case ["worktree", "create", *rest] if "create-refused" not in self.faults:
                given = _parse(
                    rest, required=("repo", "name", "setup"), optional=["base-branch"], switches=["no-parent"]
                )
                project = given.repo.removeprefix("id:")
                path = self.create(project, given.name, given.name, given.base_branch or "origin/HEAD")
                return {"worktree": {"id": f"{project}::{path}", "path": str(path)}}
            case ["terminal", "create", *rest]:
                given = _parse(rest, required=("worktree", "title", "command"))
                self.terminal(given.worktree.split("::")[1], given.command)
                return {"terminal": {"handle": "term_1"}}
            case ["worktree", "rm", "--worktree", worktree, "--force"]:
                self.remove(worktree.removeprefix("id:"))
                return {"removed": True}
        return None

    def brief(self, args, data, state):
        given = _parse(args, "id", "repo", optional=["mode"], switches=["scout"])
        assert (given.mode is None) if given.scout else (given.mode in MODES)
        (data / given.id).mkdir(parents=True)
        contract = "" if given.scout else f"Delivery contract: mode={given.mode}\n"
        (data / given.id / "brief.md").write_text(f"You are a crewmate.\n{{TASK}}\n{{FIRSTMATE_SPEC}}\n{contract}")

    def spawn(self, args, data, state):
        given = _parse(
            args, "id", "project", optional=("mode", "yolo", "harness", "model", "backend"), switches=["scout"]
        )
        if "spawn-fails" in self.faults:
            sys.exit("error: no free slot")
        brief = data / given.id / "brief.md"
        assert not re.search(r"\{TASK\}|\{FIRSTMATE_SPEC\}", brief.read_text())
        assert re.findall(r"Delivery contract: mode=(\S+)", brief.read_text()) == ([] if given.scout else [given.mode])
        assert (given.mode is given.yolo is None) if given.scout else (given.yolo in ("on", "off"))
        assert given.backend in ("orca", "tmux") and " " in given.harness
        if given.backend == "orca" and "a-mac" not in self.faults:
            sys.exit("error: the orca backend needs macOS")
        _git(given.project, "fetch", "origin")
        path = self.create(given.project, given.id, f"fm/{given.id}", "origin/HEAD")
        state.mkdir(exist_ok=True)
        orca = f"backend=orca\norca_worktree_id={given.project}::{path}\n" if given.backend == "orca" else ""
        meta = f"worktree=/superseded\nproject={given.project}\n{orca}worktree={path}\n"
        (state / f"{given.id}.meta").write_text(meta)
        self.terminal(path, given.harness.replace("__BRIEF__", shlex.quote(str(brief))))
        print(f"spawned {given.id} harness=sh kind=ship mode={given.mode} yolo={given.yolo} window=w worktree={path}")

    def teardown(self, args, data, state):
        given = _parse(args, "id", switches=["force"])
        if "teardown-fails" in self.faults or not given.force:
            sys.exit("error: refusing to tear down")
        meta = state / f"{given.id}.meta"
        fields = dict(line.split("=", 1) for line in meta.read_text().splitlines())
        self.remove(f"{fields['project']}::{fields['worktree']}")
        meta.unlink()


def main(folder, program, *args):
    machine = _Machine(Path(folder))
    with (machine.folder / "calls").open("a") as log:
        log.write(json.dumps({"argv": [program, *args], "env": dict(os.environ)}) + "\n")
    if program == "orca":
        result = machine.orca(list(args))
        refusal = {"ok": False, "error": {"code": "refused", "message": f"cannot {args[0]} that"}}
        print(json.dumps({"ok": True, "result": result} if result else refusal, indent=2))  # exits 0 either way
    else:
        home = Path(os.environ["FM_HOME"])
        data = Path(os.environ.get("FM_DATA_OVERRIDE") or home / "data")
        state = Path(os.environ.get("FM_STATE_OVERRIDE") or home / "state")
        getattr(machine, program[3:-3])(args, data, state)


if __name__ == "__main__":
    main(*sys.argv[1:])
