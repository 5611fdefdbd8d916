"""Giving an offline job a network card, as every real machine has: code that looks for one must find it in tests too.

The card has a hardware address and nothing else. It is down, and joined to nothing. It is added from outside, so the
job has no privilege for it.
"""

import contextlib
import fcntl
import json
import logging
import os
import subprocess
import threading
from collections.abc import Iterator
from typing import IO

_NS_GET_USERNS = 0xB701
_PROGRAMS = "/usr/sbin:/usr/bin:/sbin:/bin"
_ADD = "ip link add name eth0 type {}"
_SECONDS = 10
_log = logging.getLogger(__name__)


@contextlib.contextmanager
def added(info: IO[bytes]) -> Iterator[int]:
    """Yield what bubblewrap's `--block-fd` waits on, until the job that it names in `info` has its card."""
    ended, (wait, release) = threading.Event(), os.pipe()

    def add() -> None:
        with open(release, "wb"):  # closing it lets the job start
            while not ended.wait(0.002):
                if (said := os.pread(info.fileno(), 4096, 0)).rstrip().endswith(b"}"):
                    _add_to(int(json.loads(said)["child-pid"]))
                    return

    thread = threading.Thread(target=add)
    thread.start()
    try:
        yield wait
    finally:
        ended.set()
        thread.join()
        os.close(wait)


def _add_to(pid: int) -> None:
    try:
        with open(f"/proc/{pid}/ns/net", "rb") as net, open(fcntl.ioctl(net, _NS_GET_USERNS), "rb") as owner:
            if os.path.samestat(os.fstat(net.fileno()), os.stat("/proc/self/ns/net")):
                return  # never this machine's own network
            argv = ["nsenter", "--preserve-credentials", f"--net=/proc/self/fd/{net.fileno()}"]
            argv += [f"--user=/proc/self/fd/{owner.fileno()}"] if os.geteuid() else []
            argv += ["sh", "-c", f"{_ADD.format('dummy')} || {_ADD.format('bridge')}"]
            handles = (net.fileno(), owner.fileno())
            subprocess.run(
                argv, env={"PATH": _PROGRAMS}, pass_fds=handles, capture_output=True, check=True, timeout=_SECONDS
            )
    except (OSError, subprocess.SubprocessError) as error:
        _log.debug("The job has only loopback: %s", error)
