"""The bounds on any command."""

import os
import shutil
from types import SimpleNamespace

from school_actions.core import limits
from school_actions.host import descendants, process


def sh(script, **more):
    return process.run(["sh", "-c", script], env={"PATH": os.defpath}, seconds=60, **more)


def test_long_output_keeps_its_start_and_its_end():
    done = sh("seq 100000", keep=100)
    assert done.clipped and done.stdout.startswith("1\n2\n") and done.stdout.endswith("100000\n")
    assert "bytes left out" in done.stdout and len(done.stdout) < 200


def test_endless_output_ends_the_command(monkeypatch):
    monkeypatch.setattr(limits, "OUTPUT_FLOOD_BYTES", limits.MIB)
    assert sh("yes").ended == "flood"


def test_filling_the_disk_ends_the_command(tmp_path, monkeypatch):
    free = iter([1 << 40])
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=next(free, 1000)))
    assert sh("sleep 600", disk=tmp_path).ended == "flood"


def test_too_many_processes_end_the_command(monkeypatch):
    monkeypatch.setattr(descendants, "MOST_PROCESSES", 5)
    assert sh("for n in $(seq 8); do sleep 600 & done; wait", memory=1 << 40).ended == "memory"
