"""One model's standing in one gateway: what was spent, what is in flight, and why calls are refused."""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from school_actions.core.config.models import Model
from school_actions.core.records.spend import Outage, Spend, Stop
from school_actions.gateway import meter
from school_actions.gateway.budget import Budget
from school_actions.gateway.endpoint import base_of
from school_actions.gateway.faults import ProviderFault
from school_actions.gateway.keys import Key, NoKey
from school_actions.gateway.prices import Used, spend_of
from school_actions.gateway.usage import TokenCounter

# The outages after which asking again is pointless, with the status that later calls get.
_LASTING = {"key": 401, "balance": 402, "retention": 403, "account": 403, "refusal": 403, "window": 429}
_WAITED_OUT = {"rate_limit": 429, "overload": 503}  # these last once a call has waited for them in vain
_BUSY_SECONDS = 60  # where the provider names no wait


class Account:
    def __init__(self, name: str, model: Model, budget: Budget, environ: Mapping[str, str], *, sensitive: bool) -> None:
        self.name, self.model, self.budget = name, model, budget
        self.key = Key(model, environ)
        self.outage: Outage | None = None
        # Set by the first call that the budget refuses, not by the last that it pays.
        self.budget_stop: Stop | None = None
        self.unwanted: set[str] = set()  # parameters that the provider has refused for this model
        self.images: Sequence[bytes] = ()  # for each call, until the provider refuses them
        self._lock = threading.Lock()
        self._spent = Spend()
        self._environ, self._id = environ, os.urandom(6).hex()
        self._open: set[TokenCounter] = set()
        self.served = False  # whether the model has answered a call
        self.rejection: str | None = None  # the provider's words, if it blamed the latest call on its request
        self._waited_in_vain = False
        self._lost_seconds = 0.0
        self._sample = spend_of(model, Used(input=1, output=1))
        if sensitive and model.retention != "zero":
            detail = f"The task is sensitive and model {name} has retention: {model.retention}. Use one with `zero`."
            self.outage = Outage(kind="retention", detail=detail, model=name)
            return
        try:
            self.key.load()
        except NoKey as error:
            self.outage = Outage(kind="key", detail=f"Model {name} has no key: {error}", model=name)

    @property
    def spend(self) -> Spend:
        """What was spent, with calls in flight at their estimate: a student that was just killed may leave some."""
        with self._lock:
            return sum((spend_of(self.model, counter.used()) for counter in self._open), self._spent)

    @property
    def lost_seconds(self) -> float:
        """The time that calls have spent waiting out faults, or waiting for text that never came."""
        with self._lock:
            return self._lost_seconds + sum(counter.idle_seconds for counter in self._open)

    def lose(self, seconds: float) -> None:
        with self._lock:
            self._lost_seconds += seconds

    @property
    def lasting(self) -> Outage | None:
        """The outage, if asking again is pointless."""
        outage = self.outage
        if outage is None or (outage.until and outage.until <= datetime.now(UTC)):
            return None
        return outage if outage.kind in _LASTING or self._waited_in_vain else None

    def refusal(self) -> tuple[int, str, str] | None:
        """The status, type and message for a call that may not start."""
        if outage := self.lasting:
            return (_LASTING | _WAITED_OUT)[outage.kind], outage.kind, outage.detail
        if not self.budget_stop and (why := self.budget.refusal(self._sample)):
            self.budget_stop = Stop(kind="budget", detail=why)
        return (402, "budget", self.budget_stop.detail) if self.budget_stop else None

    def overruns(self, counter: TokenCounter) -> bool:
        if why := self.budget.overrun(spend_of(self.model, counter.used())):
            self.budget_stop = Stop(kind="budget", detail=why)
        return why is not None

    def open(self, counter: TokenCounter) -> None:
        with self._lock:
            self._open.add(counter)
            self._note()

    def settle(self, counter: TokenCounter, *, billed: bool) -> None:
        """Close a call, and charge it if it is billed. Only its first settlement counts."""
        with self._lock:
            if counter in self._open and billed:
                spend = spend_of(self.model, counter.used())
                self._spent += spend
                self.budget.charge(spend)
            if counter in self._open:
                self._lost_seconds += counter.idle_seconds
                self._open.remove(counter)
                self._note()

    def close(self) -> None:
        """Settle, at their estimate, the calls that a killed student left in flight."""
        for counter in list(self._open):
            self.settle(counter, billed=True)

    def _note(self) -> None:
        meter.note(self._environ, meter.Reading(account=self._id, spend=self._spent, calling=bool(self._open)))

    def succeeded(self) -> None:
        with self._lock:
            self.served, self.outage, self.rejection = True, self.lasting, None

    def failed(self, fault: ProviderFault, *, waited: bool = False) -> Outage:
        outage = self.describe(fault)
        with self._lock:
            # A model that has answered exists: a later 404 comes from a client trying a wire that it lacks.
            if not self.lasting and not (fault.status == 404 and self.served):
                self.outage, self._waited_in_vain = outage, waited and fault.kind in _WAITED_OUT
        return outage

    def describe(self, fault: ProviderFault) -> Outage:
        wait = fault.wait or (_BUSY_SECONDS if fault.kind in _WAITED_OUT else None)
        until = datetime.now(UTC) + timedelta(seconds=wait) if wait else None
        when = f"{until:%Y-%m-%d %H:%M} UTC" if until else "later"
        host = urlsplit(base_of(self.model)).netloc
        check = "Try again later" if fault.transient else "Check its name and base_url"
        what, advice = {
            "key": (f"The key for model {self.name} was refused", self.key.advice()),
            "balance": (f"Model {self.name} has no credit left", "Add credit, or raise the provider's spending limit."),
            "window": (f"The allowance of model {self.name} is used up", f"It is back at {when}."),
            "rate_limit": (f"Model {self.name} is rate limited", "If that recurs, lower limits.parallel."),
            "overload": (f"Model {self.name} is overloaded at {host}", "That is the provider's trouble, and passes."),
            "account": (f"The provider refused the account of model {self.name}", _account_remedy(fault.message)),
            "refusal": (f"Model {self.name} refused on safety grounds", "Add another model, or reword the issue."),
            "provider": (f"Model {self.name} did not answer at {host}", f"{check}, or use another model."),
        }[fault.kind]
        detail = f"{what} ({self.key.quote(fault.message)}). {advice}"
        return Outage(kind=fault.kind, detail=detail, model=self.name, until=until)


def _account_remedy(message: str) -> str:
    if re.search(r"(?i)workspace[-_ ]id", message):
        return "Give the model `headers: {anthropic-workspace-id: wrkspc_...}`, or use a key of one workspace."
    return "Mend that in the provider's console or under `models`; `school doctor --live` shows when it works."
