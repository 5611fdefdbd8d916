"""Putting questions to models and commands within one budget, and keeping count of what it costs."""

import contextlib
import hashlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from school_actions.agents.session import AgentSession, open_session
from school_actions.core.records.review import Finding, Opinion
from school_actions.core.records.spend import Outage, Spend
from school_actions.gateway.budget import Budget
from school_actions.repo.disclosure import sanitiser_for
from school_actions.review.case import Case
from school_actions.review.dialogue import Access, Crashed, Dialogue, raise_if_cut_off
from school_actions.review.framing import Prompt
from school_actions.review.prompts import JUDGE_TURNS
from school_actions.review.reply import UnreadableReply, read_findings
from school_actions.review.seats import ReviewUnavailable, Seat, stand_in_for
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import SetupFailed

T = TypeVar("T")
JUDGE_SHARE = 0.06  # of an attempt's budget, for each of four: the CTO on the exam, the two judges, the second opinion
_CACHED_CHARACTERS = 8000  # providers cache no shorter prompt


class Asker:
    """Asks within one budget. It is shared by the threads of a review."""

    def __init__(self, ctx: RunContext, case: Case, share: float = 1) -> None:
        """`share` is the most that may be spent of an attempt's budget, in dollars and in tokens."""
        self._ctx, self._case = ctx, case
        self._lock = threading.Lock()
        limits = ctx.config.limits
        self.budget = Budget(min(case.usd, share * limits.usd_per_attempt), round(share * limits.tokens_per_attempt))
        self._cached: dict[tuple[str | None, str], threading.Event] = {}
        self.seconds = 60 * min(ctx.config.review.minutes, ctx.config.limits.minutes_per_attempt)
        self.spend = Spend()
        self.refused_by: list[str] = []  # models, with every other entry for the same one
        self.opinions = {opinion.question: opinion for opinion in case.opinions}
        self.sanitiser = sanitiser_for(ctx.trees, ctx.policy, ctx.config, ctx.environ)

    def with_stand_ins(self, seat: Seat, ask: Callable[[Seat], T], notes: list[str]) -> tuple[Seat, T]:
        """Ask the seat, filling it anew each time that its model refuses. Return who answered, and the answer."""
        config = self._ctx.config
        while True:
            if seat.model in self.refused_by:
                case = replace(self._case, refused=[*self._case.refused, *self.refused_by])
                seat = stand_in_for(config, case, seat, notes)
            try:
                return seat, ask(seat)
            except ReviewUnavailable as error:
                if error.outage.kind != "refusal" or seat.model is None:
                    raise
                self._ctx.say(f"{seat.label} refused on safety grounds")
                with self._lock:
                    self.refused_by = config.entries_for([*self.refused_by, seat.model])

    def findings(self, seat: Seat, prompt: Prompt, parts: int = 1) -> list[Finding]:
        """Return a judge's findings on one of `parts`, from an earlier review of this patch if it gave them there."""
        question = hashlib.sha256(repr((seat, prompt.text)).encode()).hexdigest()
        if question not in self.opinions:
            found = self.verdict(seat, prompt, lambda reply: read_findings(reply, prompt, seat.role), parts=parts)
            self.opinions[question] = Opinion(question=question, findings=found)
        return self.opinions[question].findings

    def verdict(self, seat: Seat, prompt: Prompt, read: Callable[[str], T], *, parts: int = 1, quote: bool = True) -> T:
        """Ask a judge. One who crashes, times out or cannot be read is asked once more, and is then unavailable."""
        ctx, case = self._ctx, self._case
        usd = min(JUDGE_SHARE * ctx.config.limits.usd_per_attempt, case.usd / 4) / parts
        hidden = tuple(ctx.config.hidden_from(seat.model))
        tokens = JUDGE_SHARE * ctx.config.limits.tokens_per_attempt / parts
        access = Access(ctx.base if seat.command else case.tree, hidden, JUDGE_TURNS, usd, tokens, self.seconds)
        remark = ""
        with self.dialogue(seat, prompt, access) as dialogue:
            for _ in range(2):
                try:
                    return read(dialogue.answer(remark))
                except Crashed as error:
                    trouble = f"it {error}"
                except UnreadableReply as error:
                    trouble, remark = f"its reply {error}", f"\nYour last reply {error}. Send only the JSON object.\n"
                # A job's log outlives a sensitive task's artifacts, and the trouble quotes the judge.
                told = "it gave no verdict" if case.sensitive else trouble
                ctx.say(self.sanitiser.text(f"Judge {seat.label}: {told}."))
        raise ReviewUnavailable(
            f"The judge {seat.label} was asked twice and gave no verdict: {trouble if quote else 'see the log'}. "
            f"Check `judges.{seat.role}` in the config, then retry; the patch is kept."
        )

    @contextlib.contextmanager
    def dialogue(self, seat: Seat, prompt: Prompt, access: Access) -> Iterator[Dialogue]:
        with self.session(seat.model) as session, contextlib.ExitStack() as copies:
            yield Dialogue(session, seat, prompt, access, copies, partial(self._first_call, seat, prompt))

    @contextlib.contextmanager
    def session(self, model: str | None) -> Iterator[AgentSession]:
        """Open a session for one question. All draw on one budget."""
        gateway = None
        try:
            with open_session(self._ctx, model, self.budget, sensitive=self._case.sensitive) as session:
                gateway = session.gateway
                raise_if_cut_off(session)
                yield session
        except SetupFailed as error:  # such as a disk that fills under a reader's command
            raise ReviewUnavailable(Outage(kind="gate", detail=str(error))) from error
        finally:
            if gateway:  # after it has closed, when calls that were in flight have been charged
                with self._lock:
                    self.spend += gateway.spend
                    self.sanitiser = self.sanitiser.knowing([*gateway.secrets, gateway.token])

    @contextlib.contextmanager
    def _first_call(self, seat: Seat, prompt: Prompt) -> Iterator[None]:
        """Let one call put a long shared prompt into the provider's cache before others send the same."""
        mine = threading.Event()
        with self._lock:
            first = self._cached.setdefault((seat.model, prompt.shared), mine)
        if first is not mine and len(prompt.shared) > _CACHED_CHARACTERS:
            first.wait()
        try:
            yield
        finally:
            mine.set()
