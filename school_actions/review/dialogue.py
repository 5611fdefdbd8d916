"""One reader's work on one question: a command that runs once, or a model with a copy and a few turns."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from school_actions.agents.adapters.base import Launch
from school_actions.agents.session import AgentSession, open_copy
from school_actions.core.errors import SchoolError
from school_actions.core.limits import JUDGE_REPLY_BYTES, MIB
from school_actions.core.records.spend import Spend, Stop
from school_actions.core.text import clip, one_line
from school_actions.gateway.budget import capped_tokens
from school_actions.host.process import Finished
from school_actions.project import environment
from school_actions.review.framing import Prompt, blocks
from school_actions.review.prompts import room_of
from school_actions.review.reply import read_command
from school_actions.review.seats import ReviewUnavailable, Seat
from school_actions.workspace.environment import bare
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.workspace import Workspace

COMMAND_SECONDS = 180
_OUTPUT_CHARACTERS = 8000
_MARGIN = 3  # the next call and the last each cost more than the one before
_LAST = "You can run no more commands. Give your final answer now."


class Stopped(SchoolError):
    """A hold or the budget ended the review."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop.detail)
        self.stop = stop


class Crashed(SchoolError):
    """No answer this time. The message completes "it ..."."""


@dataclass(frozen=True)
class Access:
    """What a reader may look at, and for how long. Past any of these limits, a model is asked for its answer."""

    tree: str
    hidden: tuple[str, ...]
    turns: int
    usd: float
    tokens: float  # in place of dollars, for a model with no price or on a plan
    seconds: float


class Dialogue:
    def __init__(
        self,
        session: AgentSession,
        seat: Seat,
        prompt: Prompt,
        access: Access,
        copies: contextlib.ExitStack,
        first_call: Callable[[], contextlib.AbstractContextManager[object]],
    ) -> None:
        self._session, self._seat, self._prompt, self._access = session, seat, prompt, access
        self._copies, self._first_call = copies, first_call
        self._turns = [("user", prompt.shared), ("user", prompt.own)]
        self._commands, self._told_to_answer = 0, False
        self._before_last_call = Spend()
        self._deadline = time.monotonic() + access.seconds

    def answer(self, remark: str = "") -> str:
        """Return the reader's answer. `remark` says what was wrong with its last one. Raises Crashed."""
        if self._seat.command:
            return self._run_command(self._seat.command, self._prompt.text + remark)
        if remark:
            self._turns.append(("user", remark))
        while True:
            reply = self._call()
            command = read_command(reply, self._prompt)
            if command is None or self._told_to_answer:
                return reply
            self._commands += 1
            done = self.shell(command)
            ending = f"exit code {done.code}" if done.ended == "exit" else f"cut short: {done.ended}"
            said = self._session.sanitiser.text(clip(done.output, _OUTPUT_CHARACTERS), personal=False)
            output, _ = blocks({f"the command's output ({ending})": said or "(nothing)"})
            self._told_to_answer = not self.may_go_on
            self._turns.append(("user", output + (_LAST if self._told_to_answer else "Go on.")))

    @property
    def may_go_on(self) -> bool:
        """Whether the turns, the budget, the time and the model's window all have room for another round."""
        gateway, access = self._session.gateway, self._access
        if self._seat.command or gateway is None:
            return False
        size = len(self._prompt.system) + sum(len(text) for _, text in self._turns) + 3 * _OUTPUT_CHARACTERS
        now, before = gateway.spend, self._before_last_call
        return (
            self._commands < access.turns
            and _foreseen(now.usd or 0, before.usd or 0) <= access.usd
            and _foreseen(capped_tokens(now), capped_tokens(before)) <= access.tokens
            and time.monotonic() < self._deadline
            and size < room_of(self._session.ctx.config, str(self._seat.model))
        )

    def shell(self, command: str) -> Finished:
        """Run a model's command in its copy. It reaches no gateway, so the code that it runs can spend nothing."""
        stop = self._session.ctx.stop
        return self._copy.run(
            ["sh", "-s"],
            stdin=f"{{ {command}\n}} </dev/null".encode(errors="replace"),
            seconds=COMMAND_SECONDS,
            stop=stop,
        )

    @cached_property
    def _copy(self) -> Workspace:
        ctx, tree = self._session.ctx, self._access.tree
        try:
            prepared = environment.prepare(ctx, tree)
        except SetupFailed:  # the patch may be what repairs the set-up
            prepared = bare(ctx)
        return self._copies.enter_context(open_copy(prepared, tree, self._access.hidden))

    def _call(self) -> str:
        from school_actions.gateway.session import NoAnswer

        gateway = self._session.gateway
        assert gateway
        self._before_last_call = gateway.spend
        try:
            with self._first_call() if len(self._turns) == 2 else contextlib.nullcontext():
                reply = gateway.ask(self._prompt.system, self._turns, seconds=self._access.seconds)
        except NoAnswer as error:
            raise_if_cut_off(self._session)
            raise Crashed(f"did not answer ({one_line(str(error), 400)})") from error
        self._turns.append(("assistant", reply))
        return reply

    def _run_command(self, command: str, text: str) -> str:
        session, seconds = self._session, self._access.seconds
        launch = Launch(["sh", "-c", command])
        done = session.run(self._copy, launch, seconds=seconds, stdin=text.encode(), keep=JUDGE_REPLY_BYTES)
        raise_if_cut_off(session)
        if session.gateway and session.gateway.outage:
            raise Crashed(f"did not reach its model ({session.gateway.outage.detail})")
        return output_of(done, seconds)


def _foreseen(spent: float, before_last_call: float) -> float:
    """Return what will have been spent after another round and the answer."""
    return spent + _MARGIN * (spent - before_last_call)


def raise_if_cut_off(session: AgentSession) -> None:
    """Raise for whatever asking again cannot mend."""
    gateway = session.gateway
    if stop := session.ctx.stop() or (gateway and gateway.stopped):
        raise Stopped(stop)
    if gateway and gateway.outage and (gateway.outage.kind != "provider" or gateway.outage.until):
        raise ReviewUnavailable(gateway.outage)


def output_of(done: Finished, seconds: float) -> str:
    """Return what a program printed, if it ended well: any sign of an error outranks its verdict."""
    if done.ended == "timeout":
        raise Crashed(f"did not finish in {seconds:.0f} s")
    if done.clipped or done.ended == "flood":
        raise Crashed(f"printed more than the limit of {JUDGE_REPLY_BYTES // MIB} MiB")
    if not done.ok:
        said = one_line((done.stderr.strip() or done.stdout)[-300:], 300)
        raise Crashed(f"exited with status {done.code}" + (f" ({said})" if said else ""))
    return done.stdout
