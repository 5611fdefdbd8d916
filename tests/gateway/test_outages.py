import socket
import time
from datetime import UTC, datetime

import pytest

from school_actions.gateway.faults import classify
from tests.gateway.rig import PATHS, Connection, call, eventually, rig
from tests.support.model_server import Reply, error, say

CLAUDE = "anthropic-ratelimit-unified-"
NOW = datetime(2030, 1, 1, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (error(429, type="insufficient_quota", headers={"retry-after": "1"}), "balance"),
        (error(429, code="project_spend_limit_exceeded"), "balance"),
        (error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}), "balance"),
        (error(400, "Your credit balance is too low.", type="invalid_request_error"), "balance"),
        (Reply(status=402, body=b""), "balance"),
        (Reply(body={"error": {"code": 402, "message": "Pay."}}), "balance"),
        (error(401), "key"),
        (error(403), "key"),
        (error(429, type="rate_limit_error", headers={f"{CLAUDE}status": "rejected"}), "window"),
        (error(429, type="usage_limit_reached", resets_in_seconds=9000), "window"),
        (error(429, headers={"retry-after": "7200"}), "window"),
    ],
)
def test_a_lasting_outage_is_named_and_the_provider_is_left_alone(reply, kind):
    with rig(reply, say("Never sent.")) as (gateway, server):
        first, second = call(gateway), call(gateway, stream=True)
        assert first.status == second.status >= 400 and first.headers["x-should-retry"] == "false"
        assert (gateway.outage.kind, gateway.outage.model, gateway.refusing) == (kind, "small", True)
    assert (gateway.outage.until is not None) == (kind == "window")
    assert (len(server.requests), gateway.spend.calls, gateway.stopped) == (1, 0, None)


def test_a_window_lasts_until_its_reset():
    reset = int(time.time()) + 5 * 3600
    with rig(error(429, headers={f"{CLAUDE}status": "rejected", f"{CLAUDE}reset": str(reset)})) as (gateway, _):
        call(gateway, "messages")
    assert gateway.outage.until.timestamp() == pytest.approx(reset, abs=60)


@pytest.mark.parametrize(
    ("headers", "body", "kind", "wait"),
    [
        ({"retry-after": "20"}, {}, "rate_limit", 20),
        ({"retry-after-ms": "250", "retry-after": "1"}, {}, "rate_limit", 0.25),
        ({"retry-after": "Tue, 01 Jan 2030 00:00:30 GMT"}, {}, "rate_limit", 30),
        ({"retry-after": "soon"}, {}, "rate_limit", None),
        ({"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6m0s"}, {}, "rate_limit", 360),
        ({"x-ratelimit-remaining-requests": "9", "x-ratelimit-reset-requests": "8h"}, {}, "rate_limit", None),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(NOW + 7200) * 1000)}, {}, "window", 7200),
        (
            {"anthropic-ratelimit-tokens-remaining": "0", "anthropic-ratelimit-tokens-reset": "2030-01-01T00:00:09Z"},
            {},
            "rate_limit",
            9,
        ),
        ({f"{CLAUDE}status": "allowed", f"{CLAUDE}5h-utilization": "0.4"}, {}, "rate_limit", None),
        (
            {f"{CLAUDE}reset": str(NOW + 60), f"{CLAUDE}7d-utilization": "1.0", f"{CLAUDE}7d-reset": str(NOW + 9e4)},
            {},
            "window",
            9e4,
        ),
        ({"x-codex-secondary-used-percent": "100", "x-codex-secondary-reset-at": str(NOW + 99)}, {}, "window", 99),
        ({}, {"type": "usage_limit_reached", "resets_at": NOW + 500}, "window", 500),
        ({}, {"type": "usage_limit_reached", "resets_at": ["?"]}, "window", 3600),
        ({"retry-after": "inf"}, {}, "window", 32 * 86400),
    ],
)
def test_how_long_a_429_lasts(headers, body, kind, wait):
    fault = classify(429, headers, body, NOW)
    assert (fault.kind, fault.wait) == (kind, wait)


@pytest.mark.parametrize(
    "fault",
    [
        error(429, headers={"retry-after": "0.05"}),
        error(402, headers={"retry-after": "0.05"}),
        error(529, type="overloaded_error"),
        Reply(status=502, body=b"<html>Bad gateway</html>"),
        Reply(body={"error": {"code": 429}}),
        Reply(
            body=b'data: {"error": {"code": "rate_limit_exceeded"}}\n\n', headers={"content-type": "text/event-stream"}
        ),
    ],
)
def test_a_passing_fault_is_waited_out_and_leaves_no_trace(fault):
    with rig(fault, fault, say("At last.")) as (gateway, _):
        assert "At last." in call(gateway, stream=True).text
    assert (gateway.outage, gateway.spend.calls, gateway.spend.estimated) == (None, 1, False)


@pytest.mark.parametrize(
    ("fault", "kind", "tries"),
    [
        (error(429), "rate_limit", 6),
        (error(429, headers={"retry-after": "300"}), "rate_limit", 1),
        (error(500), "provider", 3),
    ],
)
def test_waiting_is_bounded_and_a_later_success_clears_the_outage(fault, kind, tries):
    with rig(*[fault] * tries, say("Back.")) as (gateway, server):
        assert call(gateway).status == fault.status
        assert (gateway.outage.kind, len(server.requests), gateway.refusing) == (kind, tries, False)
        assert "Scripted error." in gateway.outage.detail
        assert (call(gateway).status, gateway.outage) == (200, None)


@pytest.mark.parametrize("wire", PATHS)
@pytest.mark.parametrize(
    ("event", "kind"),
    [
        ({"type": "overloaded_error"}, "provider"),
        ({"code": "rate_limit_exceeded"}, "rate_limit"),
        ({"code": "insufficient_quota"}, "balance"),
        ({"type": "usage_limit_reached", "resets_in_seconds": 600}, "window"),
        ({"type": "authentication_error"}, "key"),
        ({"code": "context_length_exceeded"}, None),
    ],
)
def test_an_error_inside_a_200_stream(wire, event, kind):
    with rig(say("Partly", event={**event, "message": "It went wrong."})) as (gateway, server):
        answer = call(gateway, wire, stream=True)
    assert "Partly" in answer.text and "It went wrong." in answer.text
    assert (gateway.outage and gateway.outage.kind) == kind
    assert len(server.requests) == gateway.spend.calls == 1 and gateway.spend.estimated


def test_a_failed_response_is_charged_its_own_usage():
    event = b'{"type": "response.failed", "response": {"error": {"code": "server_error"}, "usage": '
    event += b'{"input_tokens": 70, "output_tokens": 9}}}'
    with rig(Reply(body=b"data: " + event + b"\r\n\r\n", headers={"content-type": "text/event-stream"})) as (
        gateway,
        _,
    ):
        call(gateway, "responses", stream=True)
    assert (gateway.outage.kind, gateway.spend.calls, gateway.spend.tokens) == ("provider", 1, 79)


@pytest.mark.parametrize(
    "reply",
    [error(400, "No such field."), error(403, "Flagged by moderation."), error(500, "Exceeds the context size.")],
)
def test_the_clients_own_mistake_is_no_outage(reply):
    with rig(reply) as (gateway, server):
        assert call(gateway).status == reply.status
    assert (gateway.outage, len(server.requests), gateway.spend.calls) == (None, 1, 0)


def test_a_404_is_an_outage_only_for_a_model_that_never_answered():
    with rig(error(404), say("Hello."), error(404)) as (gateway, _):
        call(gateway)
        assert "name and base_url" in gateway.outage.detail
        assert (call(gateway).status, call(gateway, "responses").status, gateway.outage) == (200, 404, None)


def test_a_provider_that_is_down_costs_nothing():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # ours, and never listening
        with rig(model={"base_url": f"http://127.0.0.1:{deaf.getsockname()[1]}"}) as (gateway, _):
            assert call(gateway).status == 502
    assert (gateway.outage.kind, gateway.spend.calls) == ("provider", 0) and "refused" in gateway.outage.detail


def test_a_student_whose_time_ran_out_in_a_rate_limit_is_not_to_blame():
    with rig(error(429, headers={"retry-after": "100"})) as (gateway, server):
        connection = Connection(gateway).start()
        eventually(lambda: server.requests)
        assert gateway.outage is None
        connection.close()
        eventually(lambda: gateway.outage)
    assert (gateway.outage.kind, len(server.requests)) == ("rate_limit", 1)
