"""What tokens cost: what the provider says, else the config's price, else the price library's, else unknown."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from school_actions.core.config.models import Model, Price
from school_actions.core.records.spend import Spend
from school_actions.gateway.endpoint import base_of

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_MILLION = 1_000_000
_USUAL_CACHE_RATES = (0.1, 1.25)  # of a read and of a write, as multiples of the input price


@dataclass(frozen=True)
class Used:
    input: int = 0  # cache tokens included
    output: int = 0  # reasoning tokens included
    cache_read: int = 0
    cache_write: int = 0
    cache_write_hour: int = 0  # the part of `cache_write` that is kept for an hour, at a higher price
    reasoning: int = 0
    estimated: bool = False
    reported_usd: float | None = None


def price_of(model: Model) -> Price | None:
    """The price of a short call. None if it is unknown."""
    if model.price:
        return model.price
    found = _listed(model, Used(input=1000, output=1000))
    if found is None:
        return None
    return Price(input=float(found.input_price * 1000), output=float(found.output_price * 1000))


def context_of(model: Model) -> int | None:
    """How many tokens the model can read at once, if the config or the price library says."""
    if model.context_tokens:
        return model.context_tokens
    found = _listed(model, Used(input=1, output=1))
    return found.model.context_window if found else None


def cost_of(model: Model, used: Used) -> float | None:
    if used.reported_usd:
        return used.reported_usd
    price = model.price
    if price is None:
        found = _listed(model, used)
        return float(found.total_price) if found else None
    rates = (_listed_cache_rates(model) if _lacks_cache_price(model, used) else None) or _USUAL_CACHE_RATES
    read = price.input * rates[0] if price.cache_read is None else price.cache_read
    write = price.input * rates[1] if price.cache_write is None else price.cache_write
    fresh = used.input - used.cache_read - used.cache_write
    total = fresh * price.input + used.cache_read * read + used.cache_write * write + used.output * price.output
    return total / _MILLION


def spend_of(model: Model, used: Used) -> Spend:
    cost = cost_of(model, used)
    guessed = _lacks_cache_price(model, used) and _listed_cache_rates(model) is None
    return Spend(
        usd=0.0 if model.subscription else cost,
        subscription_usd=(cost or 0.0) if model.subscription else 0.0,
        subscription_tokens=used.input + used.output if model.subscription else 0,
        calls=1,
        input_tokens=used.input,
        output_tokens=used.output,
        cache_read_tokens=used.cache_read,
        cache_write_tokens=used.cache_write,
        reasoning_tokens=used.reasoning,
        estimated=(used.estimated or guessed) and not used.reported_usd,
    )


def _lacks_cache_price(model: Model, used: Used) -> bool:
    if not (price := model.price) or not price.input:
        return False
    return bool((used.cache_read and price.cache_read is None) or (used.cache_write and price.cache_write is None))


def _listed_cache_rates(model: Model) -> tuple[float, float] | None:
    """Return the library's prices of a cache read and a write, as multiples of its input price."""
    kinds = (Used(input=1000), Used(input=1000, cache_read=1000), Used(input=1000, cache_write=1000))
    fresh, read, write = (_listed(model, used) for used in kinds)
    if not (fresh and read and write and fresh.total_price):
        return None
    return float(read.total_price / fresh.total_price), float(write.total_price / fresh.total_price)


def _listed(model: Model, used: Used) -> "PriceCalculation | None":
    from genai_prices import Usage, calc_price  # slow to load, and not needed where the config has prices

    usage = Usage(
        input_tokens=used.input,
        output_tokens=used.output,
        cache_read_tokens=used.cache_read,
        cache_write_tokens=used.cache_write,
        cache_write_1h_tokens=used.cache_write_hour,
    )
    try:
        found = calc_price(usage, model.name, provider_api_url=base_of(model))
    except LookupError:
        try:
            found = calc_price(usage, model.name)  # a proxy in front of a known model: its maker's list price
        except LookupError:
            return None
    # The library also lists models that it has no figures for. Only a name that says so is free.
    return found if found.total_price or model.name.endswith(":free") else None
