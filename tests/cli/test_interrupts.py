"""Signals, and what a killed run leaves behind."""

import signal
import subprocess
import sys
import tempfile

import pytest

from school_actions.host import places
from tests.support.loop import environment

WAITS_FOR_A_THREAD = """
import sys
from concurrent.futures import ThreadPoolExecutor
from school_actions.host import interrupts, process

def for_ever():
    while True:
        process.run(["sleep", "600"], env={}, seconds=600, stop=lambda: print("started", flush=True))

try:
    with interrupts.handled(None), ThreadPoolExecutor() as pool:
        pool.submit(for_ever).result()
except KeyboardInterrupt:
    sys.exit(7)
"""
NEVER_LEAVES = """
import time
from school_actions.host import interrupts

with interrupts.handled(0.1):
    try:
        print("started", flush=True)
        time.sleep(600)
    finally:
        time.sleep(600)
"""
HAS_A_COPY = """
import time
from school_actions.host import places

with places.scratch() as folder:
    (folder / "copy").touch()
    print("started", flush=True)
    time.sleep(600)
"""


def ended(source, number, meanwhile=lambda: None, env=None):
    with subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE, env=environment(env)) as child:
        try:
            child.stdout.readline()
            meanwhile()
            child.send_signal(number)
            return child.wait(120)
        finally:
            child.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_commands_of_other_threads(number):
    heeding = f"import signal; signal.signal({int(number)}, signal.SIG_DFL)\n"
    assert ended(heeding + WAITS_FOR_A_THREAD, number) == 7


def test_a_process_that_does_not_wind_down_is_ended():
    assert ended(NEVER_LEAVES, signal.SIGTERM) == 130


def test_only_a_dead_runs_copies_are_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "school-projects").mkdir()
    (tmp_path / "school-projects.lock").write_text("A person's own.")

    def while_it_lives():
        places.clear_leftovers()
        assert list(tmp_path.glob("*/copy"))

    ended(HAS_A_COPY, signal.SIGKILL, while_it_lives, {"TMPDIR": str(tmp_path)})
    places.clear_leftovers()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["school-projects", "school-projects.lock"]
