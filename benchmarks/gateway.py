"""What the gateway adds: `python -m benchmarks.gateway` from the project's root. Exits 1 if a target is missed."""

import http.client
import statistics
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

from school_actions.gateway.broker import CALLS_IN_FLIGHT
from school_actions.gateway.session import Budget
from tests.gateway.rig import Connection, call, rig
from tests.support.model_server import KEY, say

PROMPT = "word " * 10_000
CALL_USD = 0.0003


def first_byte_ms(connection: Connection) -> float:
    started = time.perf_counter()
    response = connection.start(stream=True, system=PROMPT).getresponse()
    response.read(1)
    taken = time.perf_counter() - started
    response.read()
    return taken * 1000


def latency() -> bool:
    with rig() as (gateway, server):
        through, direct = Connection(gateway), Connection(gateway)
        plain = http.client.HTTPConnection(server.url.removeprefix("http://"))
        plain.connect()
        direct.sock, server.key = plain.sock, None
        pairs = [(first_byte_ms(direct), first_byte_ms(through)) for _ in range(200)]
        assert server.requests[-1].key == KEY and gateway.spend.calls == 200
    without, behind = map(statistics.median, zip(*pairs, strict=True))
    print(f"first byte, 50 kB prompt: {without:.2f} ms direct, {behind - without:.2f} ms added (target: 5 ms)")
    return behind - without <= 5


def peak_bytes(megabytes: int) -> int:
    with rig(say("x" * 10_000, repeat=megabytes * 100), budget=Budget(1e6, 1)) as (gateway, _):
        tracemalloc.start()
        response = Connection(gateway).start(stream=True).getresponse()
        while response.read(1 << 16):
            pass
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak


def memory() -> bool:
    short, long = peak_bytes(2), peak_bytes(100)
    print(f"peak allocation: {short // 1024} KiB for a 2 MB stream, {long // 1024} KiB for 100 MB (target: flat)")
    return long < 2 * short


def overspend() -> bool:
    with rig(say("Hello.", delay=0.02), budget=Budget(9 * CALL_USD, 1)) as (gateway, _), ThreadPoolExecutor(32) as pool:
        list(pool.map(lambda _: call(gateway), range(200)))
    over = gateway.spend.calls - 9
    print(f"overspend, 32 clients at once: {over} calls (target: at most the {CALLS_IN_FLIGHT} in flight)")
    return over <= CALLS_IN_FLIGHT


if __name__ == "__main__":
    sys.exit(0 if all([latency(), memory(), overspend()]) else 1)
