"""Carrying the gateway's socket into a container over the streams of `docker run`: Docker Desktop mounts no socket.

    tunnel.py outside SOCKET DOCKER_COMMAND...     on this machine
    tunnel.py inside SOCKET STDIN_FILE COMMAND...  in the container, on any Python 3

A frame is a channel, a length and that many bytes; an empty one ends its channel. Channel 0 is the command's output,
and each other one is a connection to the socket. The outside end connects to its one socket, whatever it is sent.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import IO, Any

_HEAD = struct.Struct("!IH")
_PIECE = 0xFFFF
_OUTPUT = 0
_MOST_CONNECTIONS = 256


class TunnelEnd:
    def __init__(self, source: IO[bytes], sink: IO[bytes]) -> None:
        self._source, self._sink = source, sink
        self.sending = threading.Lock()
        self.connections: dict[int, socket.socket] = {}

    def frames(self) -> Iterator[tuple[int, bytes]]:
        while len(head := self._source.read(_HEAD.size)) == _HEAD.size:
            channel, size = _HEAD.unpack(head)
            yield channel, self._source.read(size)

    def attach(self, channel: int, connection: socket.socket) -> None:
        self.connections[channel] = connection
        _start(self.forward, channel, connection.recv)

    def forward(self, channel: int, read: Callable[[int], bytes]) -> None:
        """Send what can be read, and then the channel's end."""
        with contextlib.suppress(OSError):
            while data := read(_PIECE):
                self._send(channel, data)
        with contextlib.suppress(OSError):
            self._send(channel, b"")

    def deliver(self, channel: int, data: bytes) -> None:
        with contextlib.suppress(OSError, KeyError):  # whoever it was for has left
            if data:
                self.connections[channel].sendall(data)
            else:
                self.connections.pop(channel).shutdown(socket.SHUT_WR)

    def _send(self, channel: int, data: bytes) -> None:
        with self.sending:
            self._sink.write(_HEAD.pack(channel, len(data)) + data)
            self._sink.flush()


def outside(path: str, *command: str) -> int:
    client = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert client.stdin and client.stdout
    end = TunnelEnd(client.stdout, client.stdin)
    for channel, data in end.frames():
        if channel == _OUTPUT:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            continue
        if channel not in end.connections:
            if len(end.connections) >= _MOST_CONNECTIONS:
                client.kill()
                print(f"The job held more than {_MOST_CONNECTIONS} connections to the gateway.", file=sys.stderr)
                break
            connection = socket.socket(socket.AF_UNIX)
            connection.connect_ex(path)  # if it fails, so does the first read, which ends the channel
            end.attach(channel, connection)
        end.deliver(channel, data)
    return client.wait()


def inside(path: str, input_file: str, *command: str) -> int:
    end = TunnelEnd(sys.stdin.buffer, sys.stdout.buffer)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(_MOST_CONNECTIONS)

    def accept() -> None:
        for channel in itertools.count(_OUTPUT + 1):
            end.attach(channel, listener.accept()[0])

    def receive() -> None:
        for channel, data in end.frames():
            end.deliver(channel, data)

    _start(accept)
    _start(receive)
    with open(input_file, "rb") as given:
        job = subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, bufsize=0)
    assert job.stdout
    output = _start(end.forward, _OUTPUT, job.stdout.read)
    status = job.wait()
    output.join(2)  # a process that it left behind may keep the pipe open
    end.sending.acquire(timeout=2)  # so that no frame is cut short
    return status


def _start(work: Callable[..., None], *args: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


if __name__ == "__main__":
    code = outside(*sys.argv[2:]) if sys.argv[1] == "outside" else inside(*sys.argv[2:])
    os._exit(code if code >= 0 else 128 - code)  # an ordinary exit would wait for the threads' hold on the streams
