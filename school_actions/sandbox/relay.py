"""Runs inside the sandbox, on any Python 3: `relay.py PORT[,FORWARDED...] SOCKET COMMAND...`.

It carries connections to a loopback port on to the gateway's socket for as long as the command runs. For a
connection to a forwarded port, it first asks the gateway for a tunnel to that port of the machine.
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


def carry(inner: socket.socket, path: str, forwarded: int) -> None:
    with contextlib.suppress(OSError), inner, socket.socket(socket.AF_UNIX) as outer:
        inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        outer.connect(path)
        if forwarded:
            outer.sendall(b"CONNECT 127.0.0.1:%d HTTP/1.1\r\n\r\n" % forwarded)
            reply = b""
            while not reply.endswith(b"\r\n\r\n") and (byte := outer.recv(1)):
                reply += byte
        threading.Thread(target=pump, args=(inner, outer), daemon=True).start()
        pump(outer, inner)


def serve(listener: socket.socket, path: str, forwarded: int) -> None:
    while True:
        threading.Thread(target=carry, args=(listener.accept()[0], path, forwarded), daemon=True).start()


if __name__ == "__main__":
    for index, port in enumerate(map(int, sys.argv[1].split(","))):
        with contextlib.suppress(*([OSError, OverflowError] if index else [])):  # a low port is left to the proxy
            server = socket.create_server(("127.0.0.1", port), backlog=256)
            threading.Thread(target=serve, args=(server, sys.argv[2], port if index else 0), daemon=True).start()
    status = subprocess.call(sys.argv[3:])
    sys.exit(status if status >= 0 else 128 - status)
