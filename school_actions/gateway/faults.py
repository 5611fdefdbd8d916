"""Telling a provider's refusals apart. A 429 can mean no money, a spent window or only a short wait."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from school_actions.gateway.wires import Json, at

WINDOW_SECONDS = 30 * 60  # a rate limit with a wait this long is an allowance that has run out
UNKNOWN_RESET_SECONDS = 60 * 60
_LONGEST_SECONDS = 32 * 24 * 60 * 60

_NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_error|billing_hard_limit_reached|billing_not_active"
    r"|_spend_limit_(exceeded|reached)|organization_usage_limit_exceeded|billing_(required|unavailable)"
)
_NO_MONEY_WORDS = re.compile(r"(?i)credit balance is too low|reached your specified|insufficient (balance|credits)")
_BAD_KEY_WORDS = re.compile(r"(?i)api key not valid|(incorrect|invalid) (x-)?api[ -]key")
_NO_MODEL_WORDS = re.compile(r"(?i)model_not_found|not a valid model|invalid model|model not exist|model identifier is")
_TOO_LONG = re.compile(r"(?i)context[ _](length|size|window)|prompt is too long")
_SAFETY = re.compile(r"(?i)_policy_violation|cyber_policy|content_(policy|filter)|moderation|\bflagged\b")
_ACCOUNT = re.compile(
    r"(?i)workspace[-_ ]id|(your|this) (organi[sz]ation|account|workspace)|organization_|cmek_|inference_geo_required"
    r"|_not_member|requester_unconfirmed|ip_not_in_allowed|region_not_supported|unsupported_country"
)
_OVERLOADED = (502, 503, 504, 529)
_FREE_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")  # Anthropic bills these only after some output
# The status that an error inside a 200 reply would have had.
_STATUSES = (
    (401, re.compile(r"authentication_error|invalid_api_key|permission_error")),
    (529, re.compile(r"overloaded")),
    (429, re.compile(r"rate_limit|slow_down|usage_limit_reached")),
    (400, re.compile(r"invalid_|request_too_large")),
)
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class ProviderFault:
    kind: Literal["rate_limit", "overload", "window", "balance", "key", "account", "refusal", "provider"]
    status: int  # what the client is told
    message: str  # the provider's own words, which may hold the key
    wait: float | None = None  # seconds until it is worth asking again, if the provider said
    transient: bool = False  # whether the same call is worth repeating soon


def error_in(reply: Json) -> Any:
    """The error in a reply or an event that came with status 200, if it has one."""
    found = reply.get("error") or at(reply, "response", "error") or at(reply, "choices", 0, "error")
    return found or (reply if reply.get("type") in ("error", "response.failed") else None)


def refusal_in(reply: Json) -> ProviderFault | None:
    """Return the safety refusal in a reply or an event that came with status 200, if it has one."""
    choice, response = at(reply, "choices", 0), reply.get("response") or reply
    for message in (reply, reply.get("delta")):
        if at(message, "stop_reason") == "refusal":
            said = [at(message, "stop_details", name) for name in ("category", "explanation")]
            return ProviderFault("refusal", 403, ": ".join(map(str, filter(None, said))) or "no reason was given")
    signs = [at(choice, "finish_reason"), at(choice, "native_finish_reason")]
    signs += [at(response, "incomplete_details", "reason"), str(reply.get("type")).removeprefix("response.")]
    signs += ["refusal" for part in ("message", "delta") if at(choice, part, "refusal")]
    output = at(response, "output")
    signs += [at(item, "content", 0, "type") for item in (output if isinstance(output, list) else [])]
    for sign in signs:
        if str(sign).startswith(("refusal", "content_filter")):
            return ProviderFault("refusal", 403, f"it ended with {sign}")
    return None


def is_free_refusal(reply: Json) -> bool:
    """Whether the provider would not bill this refusal, had it come before any output."""
    message = reply.get("delta") or reply
    return at(message, "stop_reason") == "refusal" and at(message, "stop_details", "category") in _FREE_REFUSALS


def is_too_long(message: str) -> bool:
    return _TOO_LONG.search(message) is not None


def message_of(error: Any, status: int) -> str:
    return str(at(error, "message") or at(error, "detail") or error or f"HTTP {status}")


def classify(status: int, headers: Mapping[str, str], error: Any, now: float) -> ProviderFault | None:
    """Return what a failed call means, or None if the request itself seems to be at fault."""
    message = message_of(error, status)
    codes = " ".join(str(at(error, *path)) for path in (["type"], ["code"], ["details", "error_code"]))
    status = _implied_status(error, codes) if status == 200 else status
    wait = _retry_after(headers, now)
    if _NO_MONEY.search(codes) or _NO_MONEY_WORDS.search(message) or (status == 402 and wait is None):
        return ProviderFault("balance", 402, message)
    if status == 429 and (reset := _window_reset(headers, error, codes, now)) is not None:
        return ProviderFault("window", 429, message, reset or wait or UNKNOWN_RESET_SECONDS)
    if status in (402, 429):
        wait = _limit_reset(headers, now) if wait is None else wait
        if wait and wait >= WINDOW_SECONDS:
            return ProviderFault("window", 429, message, wait)
        return ProviderFault("rate_limit", 429, message, wait, transient=True)
    said = f"{codes} {message}"
    if status != 401 and is_too_long(said):
        return None
    if status in _OVERLOADED:
        return ProviderFault("overload", status, message, wait, transient=True)
    if status != 401 and _SAFETY.search(said):
        return ProviderFault("refusal", 403, message)
    if status >= 500 or status == 408:
        return ProviderFault("provider", status, message, wait, transient=True)
    if status in (404, 405) or _NO_MODEL_WORDS.search(said):
        return ProviderFault("provider", 404, message)
    if status == 401 or _BAD_KEY_WORDS.search(message):
        return ProviderFault("key", 401, message)
    if status in (400, 403) and _ACCOUNT.search(said) and not at(error, "param"):
        return ProviderFault("account", 403, message)
    if status == 403:
        return ProviderFault("key", 401, message)
    if status < 400:
        return ProviderFault(
            "provider", 502, f"HTTP {status}; redirects are not followed, since the key would go with them"
        )
    return None


def _implied_status(error: Any, codes: str) -> int:
    if re.fullmatch(r"[45]\d\d", code := str(at(error, "code"))):
        return int(code)
    return next((status for status, pattern in _STATUSES if pattern.search(codes)), 500)


def _window_reset(headers: Mapping[str, str], error: Any, codes: str, now: float) -> float | None:
    """Seconds until a plan's spent window opens, 0 if it does not say, None if no window is spent."""
    claude = "anthropic-ratelimit-unified-"
    full = [
        f"{claude}{span}-reset" for span in ("5h", "7d") if _number(headers.get(f"{claude}{span}-utilization")) >= 1
    ]
    slots = ("x-codex-primary", "x-codex-secondary")
    full += [f"{slot}-reset-at" for slot in slots if _number(headers.get(f"{slot}-used-percent")) >= 100]
    if headers.get(f"{claude}status", "").lower() != "rejected" and "usage_limit_reached" not in codes and not full:
        return None
    moments = [at(error, "resets_at"), *(headers.get(name) for name in (f"{claude}reset", *full))]
    # With both the short and the weekly window spent, the later one decides.
    return max(_until(moment, now) for moment in moments) or _bounded(_number(at(error, "resets_in_seconds")))


def _retry_after(headers: Mapping[str, str], now: float) -> float | None:
    if milliseconds := _number(headers.get("retry-after-ms")):
        return _bounded(milliseconds / 1000)
    value = headers.get("retry-after", "")
    return 0 if value == "0" else _seconds(value, now) or None


def _limit_reset(headers: Mapping[str, str], now: float) -> float | None:
    """The wait for the limits that have nothing left. The resets of the others say nothing about this refusal."""
    spent = (name for name, left in headers.items() if "ratelimit" in name and "remaining" in name and left == "0")
    return (
        max((_seconds(headers.get(name.replace("remaining", "reset"), ""), now) for name in spent), default=0) or None
    )


def _seconds(value: str, now: float) -> float:
    """A wait written as seconds, as `6m0s`, or as the moment that it ends."""
    if re.fullmatch(r"(\d+(\.\d+)?(ms|s|m|h|d))+", value):
        return _bounded(sum(float(n) * _UNITS[unit] for n, unit in re.findall(r"([\d.]+)(ms|s|m|h|d)", value)))
    return _bounded(number) if 0 < (number := _number(value)) < 1e9 else _until(value, now)


def _until(moment: Any, now: float) -> float:
    if epoch := _number(moment):
        return _bounded((epoch / 1000 if epoch > 1e11 else epoch) - now)
    for read in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            when = read(str(moment))
        except (ValueError, OverflowError):
            continue
        return _bounded(when.replace(tzinfo=when.tzinfo or UTC).timestamp() - now)
    return 0


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return 0
    return number if number > 0 else 0


def _bounded(seconds: float) -> float:
    return min(max(seconds, 0), _LONGEST_SECONDS)
