"""Putting a question to a model or a command, and keeping count of what it costs."""

import contextlib
import hashlib
import threading
from collections.abc import Iterator
from dataclasses import replace

from school_actions.agents.adapters.base import Launch
from school_actions.agents.session import AgentSession, open_copy, open_session
from school_actions.core.errors import SchoolError
from school_actions.core.limits import JUDGE_REPLY_BYTES, MIB
from school_actions.core.records.review import Finding, Opinion
from school_actions.core.records.spend import Spend, Stop
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import one_line
from school_actions.gateway.budget import Budget
from school_actions.host.process import Finished
from school_actions.project import environment
from school_actions.review.case import Case
from school_actions.review.framing import Prompt
from school_actions.review.reply import UnreadableReply, read_findings
from school_actions.review.seats import ReviewUnavailable, Seat
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import bare
from school_actions.workspace.model import SetupFailed


class Stopped(SchoolError):
    """A hold or the budget ended the review."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop.detail)
        self.stop = stop


class Crashed(SchoolError):
    """No answer this time. The message completes "it ..."."""


class Asker:
    """Asks within one budget. It is shared by the threads of a review."""

    def __init__(self, ctx: RunContext, case: Case) -> None:
        self._ctx, self._case = ctx, case
        self._lock = threading.Lock()
        self._budget = Budget(case.usd, ctx.config.limits.tokens_per_attempt)
        self.seconds = 60 * min(ctx.config.review.minutes, ctx.config.limits.minutes_per_attempt)
        self.spend = Spend()
        self.opinions = {opinion.question: opinion for opinion in case.opinions}
        self.sanitiser = Sanitiser.from_environment(ctx.environ, ctx.config.key_names)

    def findings(self, seat: Seat, prompt: Prompt) -> list[Finding]:
        """Ask a judge. One who crashes, times out or cannot be read is asked once more, and is then unavailable."""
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
        with self.session(seat.model) as session:
            if seat.command:
                return self._run(session, seat, prompt)
            from school_actions.gateway.session import NoAnswer

            assert session.gateway
            try:
                return session.gateway.ask(prompt.system, prompt.user, seconds=self.seconds)
            except NoAnswer as error:
                self.raise_if_cut_off(session)
                raise Crashed(f"did not answer ({one_line(str(error), 400)})") from error

    @contextlib.contextmanager
    def session(self, model: str | None) -> Iterator[AgentSession]:
        """Open a session for one question. All draw on one budget."""
        gateway = None
        try:
            with open_session(self._ctx, model, self._budget, sensitive=self._case.sensitive) as session:
                gateway = session.gateway
                self.raise_if_cut_off(session)
                yield session
        finally:
            if gateway:  # after it has closed, when calls that were in flight have been charged
                with self._lock:
                    self.spend += gateway.spend
                    self.sanitiser = self.sanitiser.knowing([*gateway.secrets, gateway.token])

    def raise_if_cut_off(self, session: AgentSession) -> None:
        """Raise for whatever asking again cannot mend."""
        gateway = session.gateway
        if stop := self._ctx.stop() or (gateway and gateway.stopped):
            raise Stopped(stop)
        if gateway and gateway.outage and (gateway.outage.kind != "provider" or gateway.outage.until):
            raise ReviewUnavailable(gateway.outage)

    def _run(self, session: AgentSession, seat: Seat, prompt: Prompt) -> str:
        ctx = self._ctx
        try:
            project = environment.prepare(ctx)
        except SetupFailed:  # the patch may be what repairs the set-up
            project = bare(ctx)
        with open_copy(project, ctx.base, ctx.config.hidden_from(seat.model)) as copy:
            launch = Launch(["sh", "-c", str(seat.command)])
            done = session.run(copy, launch, seconds=self.seconds, stdin=prompt.text.encode(), keep=JUDGE_REPLY_BYTES)
        self.raise_if_cut_off(session)
        if session.gateway and session.gateway.outage:
            raise Crashed(f"did not reach its model ({session.gateway.outage.detail})")
        return self.output_of(done)

    def output_of(self, done: Finished) -> str:
        """What a program printed, if it ended well: any sign of an error outranks its verdict."""
        if done.ended == "timeout":
            raise Crashed(f"did not finish in {self.seconds:.0f} s")
        if done.clipped or done.ended == "flood":
            raise Crashed(f"printed more than the limit of {JUDGE_REPLY_BYTES // MIB} MiB")
        if not done.ok:
            said = one_line((done.stderr.strip() or done.stdout)[-300:], 300)
            raise Crashed(f"exited with status {done.code}" + (f" ({said})" if said else ""))
        return done.stdout
