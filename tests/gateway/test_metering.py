import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from school_actions.core.config.models import Model, Price
from school_actions.core.records.spend import Stop
from school_actions.gateway.broker import CALLS_IN_FLIGHT
from school_actions.gateway.prices import context_of, price_of, spend_of
from school_actions.gateway.session import Budget
from school_actions.gateway.usage import TokenCounter
from tests.gateway.rig import PATHS, Connection, call, eventually, gateway_to, rig
from tests.support.model_server import ModelServer, Reply, Tokens, say

USED = Tokens(input=1000, output=200, cache_read=600, cache_write=100, reasoning=150)
HOLD = Stop(kind="hold", detail="Held for the release.")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", PATHS)
def test_cache_and_reasoning_tokens_are_counted_once(wire, stream):
    price = {"input": 2, "output": 10, "cache_read": 0.5, "cache_write": 3}
    with rig(say("Hello.", usage=USED), model={"price": price}) as (gateway, _):
        call(gateway, wire, stream=stream)
    spend = gateway.spend
    assert (spend.input_tokens, spend.cache_read_tokens, spend.cache_write_tokens) == (1000, 600, 100)
    assert (spend.output_tokens, spend.reasoning_tokens) == (200, 0 if wire == "messages" else 150)
    assert (spend.calls, spend.estimated) == (1, False)
    assert spend.usd == pytest.approx((300 * 2 + 600 * 0.5 + 100 * 3 + 200 * 10) / 1e6)


def test_the_library_prices_what_the_config_does_not():
    usage = {"input_tokens": 300, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 100}
    usage |= {"output_tokens": 200, "cache_creation": {"ephemeral_1h_input_tokens": 40}}
    with rig(Reply(body={"usage": usage}), model={"name": "claude-sonnet-4-5", "price": None}) as (gateway, _):
        call(gateway, "messages")
    assert gateway.spend.usd == pytest.approx((300 * 3 + 600 * 0.3 + 60 * 3.75 + 40 * 6 + 200 * 15) / 1e6)


def test_prices_and_context_sizes():
    assert price_of(Model(name="gpt-5")) == Price(input=1.25, output=10)
    assert price_of(Model(name="openai/gpt-5", base_url="https://openrouter.ai/api/v1")) == Price(input=1.25, output=10)
    assert price_of(Model(name="home-made")) is context_of(Model(name="home-made")) is None
    assert (context_of(Model(name="gpt-5")), context_of(Model(name="gpt-5", context_tokens=9))) == (400_000, 9)


def test_the_price_library_is_loaded_only_when_needed():
    code = "import sys, school_actions.gateway.session; sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", PATHS)
@pytest.mark.parametrize("flaw", [{"usage": None}, {"usage": Tokens(0, 0)}, {"cut": True}])
def test_a_reply_without_usage_is_charged_an_estimate(wire, stream, flaw):
    with rig(say("word " * 600, **flaw)) as (gateway, _):
        answer = call(gateway, wire, stream=stream, system="text " * 600)
    spend = gateway.spend
    assert spend.estimated and spend.calls == 1 and spend.usd > 0 and spend.input_tokens >= 100
    assert spend.output_tokens >= (1 if "cut" in flaw and not stream else 600)
    assert (answer.status == 200 and answer.whole) == (gateway.outage is None) == ("cut" not in flaw)


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_is_still_charged(stream):
    go_on = threading.Event()
    with rig(say("word " * 200, pause=go_on, repeat=10**9, delay=0 if stream else 600)) as (gateway, server):
        connection = Connection(gateway).start(stream=stream)
        if stream:
            connection.getresponse().close()
        eventually(lambda: server.requests)
        connection.close()
        go_on.set()
        assert gateway.spend.usd > 0
    assert (gateway.spend.calls, gateway.spend.estimated, gateway.outage) == (1, True, None)


def test_the_budget_ends_an_agent_that_would_call_for_ever():
    dear = say("Thinking.", usage=Tokens(input=0, output=300_000, cache_read=1, reasoning=299_000))
    with rig(dear, budget=Budget(4, 10)) as (gateway, server):
        assert [call(gateway, stream=True).status for _ in range(3)] == [200] * 3
        assert gateway.stopped is None  # the call that crossed the line was paid for, so its work counts
        assert {call(gateway).status for _ in range(20)} == {402}
    assert (len(server.requests), gateway.stopped.kind, gateway.outage) == (3, "budget", None)
    assert gateway.spend.usd == pytest.approx(4.5, abs=0.001)


def test_parallel_calls_overspend_only_by_those_in_flight():
    with rig(say("Hello.", delay=0.05), budget=Budget(0.0003, 1)) as (gateway, server), ThreadPoolExecutor(24) as pool:
        statuses = list(pool.map(lambda _: call(gateway).status, range(24)))
    assert 1 <= statuses.count(200) == len(server.requests) == gateway.spend.calls <= CALLS_IN_FLIGHT


def test_an_endless_stream_is_cut():
    with rig(say("word " * 200, repeat=10**9), budget=Budget(0.1, 1)) as (gateway, _):
        answer = call(gateway, stream=True)
    assert not answer.whole and (gateway.stopped.kind, gateway.outage) == ("budget", None)
    assert 0.1 < gateway.spend.usd < 0.3


def test_an_unpriced_model_has_an_unknown_cost_and_a_cap_in_tokens():
    with rig(model={"price": None}, budget=Budget(3, 200)) as (gateway, _):
        assert [call(gateway).status for _ in range(3)] == [200, 200, 402]
    assert gateway.spend.usd is None and "tokens_per_attempt" in gateway.stopped.detail


def test_a_plan_spends_tokens_and_no_dollars():
    budget = Budget(0, 200)
    with rig(model={"subscription": True}, budget=budget) as (gateway, _):
        assert [call(gateway).status for _ in range(3)] == [200, 200, 402]
    assert (gateway.spend.usd, gateway.spend.subscription_tokens) == (0, 240)
    assert gateway.spend.subscription_usd == pytest.approx(0.0006)


def test_gateways_share_a_purse_and_a_free_model_needs_none():
    budget = Budget(0.0003, 1)
    with ModelServer() as server:
        for price, status in [(2, 200), (2, 402), (0, 200)]:
            model = {"price": {"input": price, "output": price * 2.5}}
            with gateway_to(server, model=model, budget=budget) as gateway:
                assert call(gateway).status == status


@pytest.mark.parametrize("stream", [False, True])
def test_a_hold_cuts_the_call_in_flight_and_refuses_the_next(stream):
    holds = [None]
    with rig(say("Slow", pause=600, delay=0 if stream else 600), stop=lambda: holds[-1]) as (gateway, server):
        connection = Connection(gateway).start(stream=stream)
        eventually(lambda: server.requests)
        holds.append(HOLD)
        answer = connection.answer()
        assert HOLD.detail in answer.text and (answer.status == 402 or not answer.whole)
        holds.append(None)
        assert call(gateway).status == 402
    assert (gateway.stopped, gateway.outage, len(server.requests)) == (HOLD, None, 1)
    assert gateway.spend.estimated and gateway.spend.usd > 0


def test_a_hold_that_cannot_be_read_is_a_hold():
    def unreadable():
        raise OSError("The disk is gone.")

    with rig(stop=unreadable) as (gateway, server):
        assert call(gateway).status == 402
    assert "disk is gone" in gateway.stopped.detail and server.requests == []


def test_a_long_stream_is_not_kept():
    with rig(say("x" * 8000, repeat=2500), budget=Budget(1000, 1)) as (gateway, _):
        tracemalloc.start()
        try:
            response = Connection(gateway).start(stream=True).getresponse()
            size = sum(map(len, iter(lambda: response.read(1 << 16), b"")))
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert size > 20_000_000 and peak < size / 5


_NAMES = "usage message response choices delta type input_tokens prompt_tokens output_tokens completion_tokens"
_NAMES += " total_tokens prompt_tokens_details cached_tokens cache_read_input_tokens finish_reason"
_OBJECTS = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_NAMES.split()), inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=60)
@given(st.sampled_from(list(PATHS)), st.dictionaries(st.sampled_from(_NAMES.split()[:6]), _OBJECTS, max_size=3))
def test_no_reply_however_odd_is_free(wire, reply):
    for read in (TokenCounter.whole, TokenCounter.event):
        tally = TokenCounter(wire, {}, 30)
        read(tally, reply)
        assert spend_of(Model(name="m", price=Price(input=1, output=1)), tally.used()).usd > 0
