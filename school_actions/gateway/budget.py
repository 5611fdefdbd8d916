"""The budget of one attempt, shared by all of its gateways."""

import threading

from school_actions.core.records.spend import Spend
from school_actions.core.text import dollars

_ROUNDING = 1e-9  # sums of floats fall just short of a limit that they have reached


class Budget:
    """Dollars bound priced calls. Tokens bound the calls that dollars cannot: unpriced ones, and a plan's."""

    def __init__(self, usd: float, tokens: int) -> None:
        self.usd, self.tokens = usd, tokens
        self._lock = threading.Lock()
        self._usd_spent, self._tokens_spent = 0.0, 0

    @property
    def usd_left(self) -> float:
        return max(0.0, self.usd - self._usd_spent)

    def charge(self, spend: Spend) -> None:
        with self._lock:
            self._usd_spent += spend.usd or 0.0
            self._tokens_spent += capped_tokens(spend)

    def refusal(self, sample: Spend) -> str | None:
        """Why no further call that is paid for like `sample` may start, if none may."""
        if sample.usd != 0 and self.usd_left < _ROUNDING:
            return self._no_dollars()
        if capped_tokens(sample) and self._tokens_spent >= self.tokens:
            return self._no_tokens()
        return None

    def overrun(self, call: Spend) -> str | None:
        """Why a call that is still running must end: by itself it has cost more than the whole budget."""
        if (call.usd or 0.0) > self.usd:
            return self._no_dollars()
        return self._no_tokens() if capped_tokens(call) > self.tokens else None

    def _no_dollars(self) -> str:
        return f"The budget of {dollars(self.usd)} is spent. Raise limits.usd_per_attempt, or split the task."

    def _no_tokens(self) -> str:
        return (
            f"The cap of {self.tokens:,} tokens for a model with no price in dollars is reached. "
            "Raise limits.tokens_per_attempt, or give the model a price."
        )


def capped_tokens(spend: Spend) -> int:
    """Return the tokens that no price in dollars bounds."""
    return spend.tokens if spend.usd is None else spend.subscription_tokens
