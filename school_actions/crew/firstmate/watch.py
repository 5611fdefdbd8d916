"""Waiting, with deadlines, for a student that runs in someone else's terminal."""

import dataclasses
import json
import time
from collections.abc import Callable

from school_actions.agents.exchange import Exchange
from school_actions.core import limits
from school_actions.crew.firstmate.harness import FINISHED, RUNNING, STARTED, is_held
from school_actions.crew.firstmate.tools import LaunchUnavailable
from school_actions.crew.session import StudentSession
from school_actions.host.process import Ended, Finished

FIRST_LINE_SECONDS = 120.0
SETTLE_SECONDS = 60.0  # after a terminal line, for the agent to exit or a person to resolve what blocks it
_LEAVE_SECONDS = 10
_TICK = 0.1


def watch(session: StudentSession, exchange: Exchange, serve: Callable[[], None]) -> Ended | None:
    """Why the student must be ended, or None if it has ended. Raises Unavailable if it never began."""
    progress = session.progress(exchange)
    begun = changed = time.monotonic()
    lines = 0
    while True:
        time.sleep(_TICK)
        now, started = time.monotonic(), (exchange.folder / STARTED).exists()
        if started and not is_held(exchange.folder / RUNNING):
            progress.poll(last=True)
            return None
        progress.poll()
        serve()
        statuses = exchange.statuses()
        if len(statuses) != lines:
            lines, changed = len(statuses), now
        if session.interrupted() or exchange.overflow():
            return "stopped"
        if not (statuses or started) and now - begun > min(FIRST_LINE_SECONDS, session.seconds):
            raise LaunchUnavailable(f"its terminal wrote no status line in {now - begun:.0f} s")
        if statuses and statuses[-1].verb != "working" and now - changed > SETTLE_SECONDS:
            return "exit"
        if now - begun > session.seconds:
            return "timeout"


def collect(exchange: Exchange, ended: Ended | None, seconds: float) -> Finished:
    """What the harness saw, once the lease is given up and it has ended the agent's processes."""
    deadline = time.monotonic() + _LEAVE_SECONDS
    while is_held(exchange.folder / RUNNING) and time.monotonic() < deadline:
        time.sleep(_TICK)
    try:
        finished = Finished(**json.loads(exchange.read(FINISHED, 64 * limits.MIB)))
    except (ValueError, TypeError):
        finished = Finished(1, "exit", "", "The harness was killed before it could report.", seconds)
    return finished if ended is None else dataclasses.replace(finished, ended=ended, code=0, seconds=seconds)
