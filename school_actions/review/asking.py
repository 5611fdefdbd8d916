"""Putting a question to a model or a command, and keeping count of what it costs."""

import contextlib
import hashlib
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from school_actions.core import limits
from school_actions.core.errors import SchoolError
from school_actions.core.records.review import Finding, Opinion
from school_actions.core.records.spend import Spend, Stop
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import one_line
from school_actions.host.process import Finished
from school_actions.project import environment
from school_actions.review.case import Case
from school_actions.review.framing import Prompt
from school_actions.review.reply import UnreadableReply, read_findings
from school_actions.review.seats import ReviewUnavailable, Seat
from school_actions.sandbox.base import GATEWAY
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import bare
from school_actions.workspace.model import SetupFailed

if TYPE_CHECKING:
    from school_actions.gateway.session import Budget, Gateway


class Stopped(SchoolError):
    """A hold or the budget ended the review."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop.detail)
        self.stop = stop


class Crashed(SchoolError):
    """No answer this time. The message completes "it ..."."""


class Asker:
    """Shared by the threads of one review."""

    def __init__(self, ctx: RunContext, case: Case) -> None:
        self._ctx, self._case = ctx, case
        self._lock = threading.Lock()
        self._purse: Budget | None = None
        self.seconds = 60 * min(ctx.config.review.minutes, ctx.config.limits.minutes_per_attempt)
        self.spend = Spend()
        self.opinions = {opinion.question: opinion for opinion in case.opinions}
        self.sanitiser = Sanitiser.from_environment(ctx.environ, ctx.config.key_names)

    def findings(self, seat: Seat, prompt: Prompt) -> list[Finding]:
        """A judge who crashes, times out or cannot be read is asked once more, and is then unavailable."""
        question = hashlib.sha256(repr((seat, prompt.text)).encode()).hexdigest()
        if known := self.opinions.get(question):
            return known.findings
        for _ in range(2):
            try:
                found = read_findings(self.ask(seat, prompt), prompt, seat.role)
            except Crashed as error:
                trouble = f"it {error}"
            except UnreadableReply as error:
                trouble = f"its reply {error}"
                prompt = replace(prompt, user=f"{prompt.user}\nYour last reply {error}. Send only the JSON object.\n")
            else:
                self.opinions[question] = Opinion(question=question, findings=found)
                return found
            # A job's log outlives a sensitive task's artifacts, and the trouble quotes the judge.
            told = "it gave no verdict" if self._case.sensitive else trouble
            self._ctx.say(self.sanitiser.text(f"Judge {seat.label}: {told}."))
        raise ReviewUnavailable(
            f"The judge {seat.label} was asked twice and gave no verdict: {trouble}. "
            f"Check `judges.{seat.role}` in the config, then retry; the patch is kept."
        )

    def ask(self, seat: Seat, prompt: Prompt) -> str:
        self.check_hold()
        with self.gateway(seat.model) as gateway:
            if seat.command:
                return self._run(seat, seat.command, prompt, gateway)
            from school_actions.gateway.session import NoAnswer

            assert gateway
            try:
                return gateway.ask(prompt.system, prompt.user, seconds=self.seconds)
            except NoAnswer as error:
                self.raise_if_cut_off(gateway)
                raise Crashed(f"did not answer ({one_line(str(error), 400)})") from error

    @contextlib.contextmanager
    def gateway(self, model: str | None) -> Iterator["Gateway | None"]:
        """A gateway for one question. All draw on one purse."""
        if model is None:
            yield None
            return
        from school_actions.gateway.session import (
            Budget,
            open_gateway,  # command judges start faster without it
        )

        ctx, case = self._ctx, self._case
        with self._lock:
            budget = self._purse = self._purse or Budget(case.usd, ctx.config.limits.tokens_per_attempt)
        gateway = None
        try:
            with open_gateway(
                ctx.config, model, budget, ctx.environ, sensitive=case.sensitive, stop=ctx.stop
            ) as gateway:
                self.raise_if_cut_off(gateway)
                yield gateway
        finally:
            if gateway:  # after it has closed, when calls that were in flight have been charged
                with self._lock:
                    self.spend += gateway.spend
                    self.sanitiser = self.sanitiser.knowing([*gateway.secrets, gateway.token])

    def check_hold(self) -> None:
        if stop := self._ctx.stop():
            raise Stopped(stop)

    def raise_if_cut_off(self, gateway: "Gateway | None") -> None:
        """Raise for whatever asking again cannot mend."""
        self.check_hold()
        if gateway and gateway.stopped:
            raise Stopped(gateway.stopped)
        if gateway and gateway.outage and (gateway.outage.kind != "provider" or gateway.outage.until):
            raise ReviewUnavailable(gateway.outage)

    def _run(self, seat: Seat, command: str, prompt: Prompt, gateway: "Gateway | None") -> str:
        ctx = self._ctx
        copy = ctx.trees.without(ctx.base, ctx.config.hidden_from(seat.model))
        try:
            project = environment.prepare(ctx)
        except SetupFailed:  # the patch may be what repairs the set-up
            project = bare(ctx)
        with project.workspace(copy) as workspace:
            done = workspace.run(
                ["sh", "-c", command],
                seconds=self.seconds,
                stdin=prompt.text.encode(),
                env=gateway.env(GATEWAY) if gateway else {},
                gateway=gateway.socket if gateway else None,
                stop=ctx.stop,
                keep=limits.JUDGE_REPLY_BYTES,
            )
        self.raise_if_cut_off(gateway)
        if gateway and gateway.outage:
            raise Crashed(f"did not reach its model ({gateway.outage.detail})")
        return self.output_of(done)

    def output_of(self, done: Finished) -> str:
        """What a program printed, if it ended well: any sign of an error outranks its verdict."""
        if done.ended == "timeout":
            raise Crashed(f"did not finish in {self.seconds:.0f} s")
        if done.clipped or done.ended == "flood":
            raise Crashed(f"printed more than the limit of {limits.JUDGE_REPLY_BYTES // limits.MIB} MiB")
        if not done.ok:
            said = one_line((done.stderr.strip() or done.stdout)[-300:], 300)
            raise Crashed(f"exited with status {done.code}" + (f" ({said})" if said else ""))
        return done.stdout
