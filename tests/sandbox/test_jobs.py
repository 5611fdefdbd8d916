"""What every back end owes a job, and what the two that isolate keep from it."""

import os
import shutil
import socket
import socketserver
import sys
import threading
import uuid
from pathlib import Path

import pytest

from school_actions.core.limits import MIB
from school_actions.host import descendants, places
from school_actions.sandbox.base import GATEWAY, Job, Mount
from school_actions.sandbox.choose import open_sandbox
from tests.support import fake_docker


@pytest.fixture(scope="module")
def sandboxes(tmp_path_factory):
    client = fake_docker.install(tmp_path_factory.mktemp("docker"))
    found = {kind: open_sandbox(kind, os.environ) for kind in ("bwrap", "none")}
    return found | {"docker": open_sandbox("docker", {"PATH": str(client)})}


@pytest.fixture
def sandbox(request, sandboxes):
    return sandboxes[getattr(request, "param", "bwrap")]


every = pytest.mark.parametrize("sandbox", ["bwrap", "docker", "none"], indirect=True)
isolating = pytest.mark.parametrize("sandbox", ["bwrap", "docker"], indirect=True)
watched = pytest.mark.parametrize("sandbox", ["bwrap", "none"], indirect=True)


def sh(sandbox, script, seconds=60, **more):
    return sandbox.run(Job(["sh", "-c", script], "/tmp", seconds, **more))


def python(sandbox, code, seconds=60, **more):
    return sandbox.run(Job(["python3", "-IS", "-c", code], "/tmp", seconds, **more))


def running(mark):
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return [pid for pid in pids if mark.encode() in descendants._read(pid, "cmdline") and descendants.is_alive(pid)]


@every
def test_a_job_gets_its_input_variables_and_folders(sandbox, tmp_path):
    folder = tmp_path / "a, b"
    folder.mkdir()
    inside = sandbox.place(folder, "/data")
    script = 'cat > "$OUT/file"; printf %s "$ODD"; echo oops >&2; exit 3'
    env = {"OUT": inside, "ODD": "two\n'lines' $HOME"}
    done = sh(sandbox, script, stdin=b"given", env=env, mounts=[Mount(folder, inside, writable=True)])
    assert (done.code, done.ended, done.stdout, done.stderr) == (3, "exit", env["ODD"], "oops\n")
    assert (folder / "file").read_text() == "given"


@every
def test_a_job_inherits_no_variable(sandbox, monkeypatch):
    monkeypatch.setenv("CANARY", "canary-value")
    done = sh(sandbox, "env" if sandbox.name == "none" else "env; cat /proc/[0-9]*/environ")
    assert "HOME=" in done.stdout and "canary-value" not in done.output


@every
def test_the_gateway_is_reached_at_its_address(sandbox):
    with places.scratch(Path("/tmp")) as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(str(folder / "s"))
        server.listen()

        def answer():
            with server.accept()[0] as client:
                client.sendall(client.recv(9).upper())

        threading.Thread(target=answer, daemon=True).start()
        code = "import os, socket; c = socket.create_connection(('127.0.0.1', int(os.environ['URL'].split(':')[2])))\n"
        done = python(sandbox, code + "c.send(b'hi'); print(c.recv(9))", env={"URL": GATEWAY}, gateway=folder / "s")
    assert done.stdout == "b'HI'\n", done.output


ECHOES = """
import os, socket, sys, threading
from concurrent.futures import ThreadPoolExecutor

def echo(number):
    data = bytes([number]) * 500_000
    with socket.create_connection(("127.0.0.1", int(os.environ["URL"].split(":")[2]))) as gateway:
        threading.Thread(target=lambda: (gateway.sendall(data), gateway.shutdown(socket.SHUT_WR))).start()
        return gateway.makefile("rb").read() == data

print(list(ThreadPoolExecutor(8).map(echo, range(8))), sys.stdin.read(), "x" * 200_000)
sys.exit(3)
"""


@isolating
def test_connections_to_the_gateway_side_by_side_leave_the_jobs_own_streams_whole(sandbox):
    class Echo(socketserver.StreamRequestHandler):
        def handle(self):
            shutil.copyfileobj(self.rfile, self.wfile)

    with (
        places.scratch(Path("/tmp")) as folder,
        socketserver.ThreadingUnixStreamServer(str(folder / "s"), Echo) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        done = python(sandbox, ECHOES, env={"URL": GATEWAY}, gateway=folder / "s", stdin=b"given")
        server.shutdown()
    assert (done.code, done.stdout) == (3, f"{[True] * 8} given {'x' * 200_000}\n"), done.stderr


@isolating
def test_only_set_up_reaches_a_listener_outside(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()}, 5)"
        assert "ConnectionRefused" in python(sandbox, code).stderr
        assert python(sandbox, code, network=True).ok


@isolating
def test_a_job_sees_no_other_file_and_writes_no_read_only_one(sandbox, tmp_path):
    (tmp_path / "shown").mkdir()
    (tmp_path / "secret").write_text("canary")
    done = sh(sandbox, f"cat {tmp_path}/secret; touch /data/x", mounts=[Mount(tmp_path / "shown", "/data")])
    assert "canary" not in done.stdout and "Read-only" in done.stderr


def test_a_job_is_a_named_user_who_is_not_root_and_has_loopback(sandbox):
    code = (
        "import getpass, os, socket as s; s.create_server((s.gethostname(), 0)); print(os.getuid(), getpass.getuser())"
    )
    assert python(sandbox, code).stdout == "1000 school\n"


@watched
@pytest.mark.parametrize("last", ["sleep 600", "true"])
def test_no_process_outlives_its_job(sandbox, tmp_path, last):
    mark, inside = uuid.uuid4().hex, sandbox.place(tmp_path, "/data")
    script = f"(setsid sh -c 'touch {inside}/up; while :; do sleep 1; done' {mark} >/dev/null 2>&1 &); echo so far\n"
    script = f"echo so far; {script}until [ -e {inside}/up ]; do sleep 0.05; done; {last}"
    stop = (tmp_path / "up").exists if last != "true" else lambda: False
    done = sh(sandbox, script, mounts=[Mount(tmp_path, inside, writable=True)], stop=stop)
    assert done.ended == ("exit" if last == "true" else "stopped") and "so far" in done.stdout
    assert (tmp_path / "up").exists() and running(mark) == []


@every
def test_a_job_ends_at_its_time_limit(sandbox):
    assert sh(sandbox, "sleep 600", seconds=0.3).ended == "timeout"


@watched
def test_memory_is_capped_over_all_processes(sandbox):
    code = "import os, time; os.fork(); os.fork(); held = b'x' * (60 << 20); time.sleep(600)"
    assert python(sandbox, code, memory=150 * MIB).ended == "memory"


def test_reserved_and_shared_memory_is_not_counted(sandbox):
    code = "import mmap, os, time; m = mmap.mmap(-1, 64 << 30, mmap.MAP_PRIVATE, 0); held = b'x' * (60 << 20)\n"
    assert python(sandbox, code + "os.fork(); os.fork(); time.sleep(0.6)", memory=150 * MIB).ok


def test_node_starts_under_a_small_cap(sandbox):
    done = sh(sandbox, "node -e 'new WebAssembly.Memory({initial: 1}); setTimeout(() => {}, 300)'", memory=128 * MIB)
    assert done.ok, done.output


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm", "$HOME", "/var/tmp", "/dev", "/"])
def test_no_folder_in_memory_grows_without_bound(sandbox, folder):
    done = sh(sandbox, f"head -c 40000000 /dev/zero > {folder}/big", memory=32 * MIB)
    assert "No space left" in done.stderr or "Read-only" in done.stderr


def test_variables_are_on_no_command_line(sandbox):
    mark, seen = uuid.uuid4().hex, []
    done = sh(sandbox, 'sleep 0.3; echo "$TOKEN"', env={"TOKEN": mark}, stop=lambda: seen.extend(running(mark)))
    assert done.stdout.strip() == mark and seen == []


def test_a_link_left_by_an_earlier_job_diverts_no_mount(sandbox, tmp_path):
    for name in ("work", "kept", "outside"):
        (tmp_path / name).mkdir()
    (tmp_path / "kept/file").touch()
    (tmp_path / "work/web").symlink_to("/tmp")
    mounts = [Mount(tmp_path / "kept", "/w/web/node_modules"), Mount(tmp_path / "work", "/w", writable=True)]
    done = sh(sandbox, "ls /tmp", mounts=mounts)
    assert done.ok and done.stdout == ""


def test_the_python_behind_a_virtual_environment_runs_inside(sandbox):
    assert python(sandbox, "import ssl, sys; print(sys.version)").stdout.strip() == sys.version
