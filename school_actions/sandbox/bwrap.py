"""Isolation by bubblewrap."""

import sys
from dataclasses import dataclass
from pathlib import Path

from school_actions.host import process
from school_actions.sandbox.base import GATEWAY, Job

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_ETC = ("alternatives", "ld.so.cache", "passwd", "group", "hosts", "nsswitch.conf", "localtime", "ssl/certs")
_NETWORK_ETC = ("resolv.conf", "ca-certificates", "pki")
_PYTHON = Path(sys.base_prefix)
_DEFAULTS = {"PATH": f"{_PYTHON}/bin:/usr/local/bin:/usr/bin:/bin", "HOME": "/home/school", "LANG": "C.UTF-8"}


@dataclass
class Bubblewrap:
    program: str
    name: str = "bwrap"
    native: bool = True

    def place(self, source: Path, wanted: str) -> str:
        return wanted

    def run(self, job: Job) -> process.Finished:
        argv = [self.program, "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
        argv += ["--share-net"] if job.network else []
        argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", _DEFAULTS["HOME"]]
        for path in map(Path, _SYSTEM):
            argv += ["--symlink", str(path.readlink())] if path.is_symlink() else ["--ro-bind-try", str(path)]
            argv.append(str(path))
        for name in (*_ETC, *(_NETWORK_ETC if job.network else ())):
            argv += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
        argv += ["--ro-bind", str(_PYTHON), str(_PYTHON)]
        for mount in job.mounts:
            argv += ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]
        for name, value in {**_DEFAULTS, **job.env}.items():
            argv += ["--setenv", name, value]
        command = list(job.argv)
        if job.gateway:
            argv += ["--ro-bind", str(job.gateway), "/run/gateway.sock"]
            argv += ["--ro-bind", str(Path(__file__).with_name("relay.py")), "/run/relay.py"]
            relay = [f"{_PYTHON}/bin/python3", "-ISB", "/run/relay.py", GATEWAY.rsplit(":", 1)[1], "/run/gateway.sock"]
            command = relay + command
        argv += ["--chdir", job.cwd, "--", *command]
        # bubblewrap's own environment stays readable in /proc/1/environ, so it gets none.
        return process.run(argv, env={}, seconds=job.seconds, stdin=job.stdin, stop=job.stop, keep=job.keep)
