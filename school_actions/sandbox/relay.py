"""Runs inside the sandbox, on any Python 3: `relay.py PORT SOCKET COMMAND...`.

It carries connections to a loopback port on to the gateway's socket for as long as the command runs.
"""

import contextlib
import socket
import subprocess
import sys
import threading


def pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def carry(inner: socket.socket, path: str) -> None:
    with contextlib.suppress(OSError), inner, socket.socket(socket.AF_UNIX) as outer:
        inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        outer.connect(path)
        threading.Thread(target=pump, args=(inner, outer), daemon=True).start()
        pump(outer, inner)


def serve(listener: socket.socket, path: str) -> None:
    while True:
        threading.Thread(target=carry, args=(listener.accept()[0], path), daemon=True).start()


if __name__ == "__main__":
    server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    threading.Thread(target=serve, args=(server, sys.argv[2]), daemon=True).start()
    status = subprocess.call(sys.argv[3:])
    sys.exit(status if status >= 0 else 128 - status)
