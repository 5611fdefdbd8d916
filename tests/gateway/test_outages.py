import json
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
        (Reply(status=400, body=[{"error": {"message": "API key not valid."}}]), "key"),
        (error(400, details={"error_code": "organization_on_hold"}), "account"),
        (error(403, details={"error_code": "cmek_key_disabled"}), "account"),
        (error(400, "This organization has been disabled."), "account"),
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


def test_overload_is_waited_out_for_as_long_as_the_config_says():
    with rig(*[error(529)] * 30, say("Back.")) as (gateway, server):
        assert "Back." in call(gateway).text
    assert (len(server.requests), gateway.outage) == (31, None)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [(error(429), "rate_limit"), (error(429, headers={"retry-after": "300"}), "rate_limit"), (error(529), "overload")],
)
def test_after_waiting_in_vain_the_provider_is_left_alone(fault, kind):
    with rig(fault, model={"wait_minutes": 0.002}) as (gateway, server):
        assert call(gateway).status == fault.status
        asked = len(server.requests)
        assert call(gateway).headers["x-should-retry"] == "false"
        assert (gateway.outage.kind, gateway.refusing, len(server.requests)) == (kind, True, asked)
    assert "Scripted error." in gateway.outage.detail and gateway.outage.until and gateway.spend.calls == 0


def test_a_500_is_waited_out_only_once_the_model_has_answered():
    with rig(*[error(500)] * 3, say("One."), *[error(500)] * 9, say("Two.")) as (gateway, _):
        assert (call(gateway).status, gateway.outage.kind, gateway.refusing) == (500, "provider", False)
        assert "One." in call(gateway).text and "Two." in call(gateway).text
    assert gateway.outage is None


@pytest.mark.parametrize("wire", PATHS)
def test_an_overload_after_a_streams_first_events_is_repeated_unseen(wire):
    with rig(say("", event={"type": "overloaded_error"}), say("Whole.")) as (gateway, server):
        answer = call(gateway, wire, stream=True)
    assert answer.whole and "Whole." in answer.text and "overloaded" not in answer.text
    assert (len(server.requests), gateway.spend.calls, gateway.outage) == (2, 1, None)


def test_a_time_out_is_the_providers_if_it_sent_no_text_for_much_of_it():
    with rig(say("Prompt."), say("", pause=600)) as (gateway, _):
        call(gateway)
        assert gateway.explain_failure(time_limit=1e-9) is None
        connection = Connection(gateway).start(stream=True)
        eventually(lambda: gateway.explain_failure(time_limit=0.4))
        assert gateway.explain_failure(time_limit=0.4).kind == "overload"
        assert gateway.explain_failure(time_limit=3600) is None
        connection.close()


def test_an_unknown_400_is_the_accounts_if_a_sound_request_gets_it_too():
    with rig(error(400, "Sign the new terms.")) as (gateway, _):
        assert (call(gateway).status, gateway.outage) == (400, None)
        outage = gateway.explain_failure()
    assert outage.kind == "account" and "Sign the new terms." in outage.detail
    for sound_requests_reply in (say("Fine."), error(500)):
        with rig(error(400, "No such field."), sound_requests_reply) as (gateway, _):
            call(gateway)
            assert gateway.explain_failure() is None


REFUSED = {"stop_reason": "refusal", "stop_details": {"category": "cyber", "explanation": "No."}}
USE = {"type": "tool_use", "id": "1", "name": "bash", "input": {"command": "make it-so"}}
CALL = {"tool_calls": [{"function": {"name": "bash", "arguments": "make it-so"}}]}
ITEM = {"type": "function_call", "arguments": "make it-so"}
FILTERED = {"incomplete_details": {"reason": "content_filter"}}


def streamed(*events):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    return Reply(body=body, headers={"content-type": "text/event-stream"})


@pytest.mark.parametrize(
    ("wire", "reply"),
    [
        ("messages", Reply(body={"content": [USE], **REFUSED})),
        ("messages", streamed({"delta": {"text": "So"}}, {"content_block": USE}, {"delta": REFUSED})),
        ("chat", Reply(body={"choices": [{"message": CALL, "finish_reason": "content_filter"}]})),
        ("chat", Reply(body={"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]})),
        ("chat", streamed({"choices": [{"delta": CALL}]}, {"choices": [{"native_finish_reason": "refusal"}]})),
        ("responses", Reply(body={"output": [ITEM], **FILTERED})),
        ("responses", streamed({"item": ITEM}, {"type": "response.incomplete", "response": FILTERED})),
        ("responses", error(403, code="misalignment_policy_violation")),
        ("chat", error(400, code="content_filter")),
        ("chat", error(403, "Flagged by moderation.")),
    ],
)
def test_a_refusal_is_named_hands_over_no_tool_call_and_is_not_asked_again(wire, reply):
    with rig(reply) as (gateway, server):
        answer = call(gateway, wire, stream="content-type" in reply.headers)
        assert call(gateway, wire).status == 403
    assert "it-so" not in answer.text and "refused on safety grounds" in answer.text
    assert (gateway.outage.kind, len(server.requests)) == ("refusal", 1)


@pytest.mark.parametrize(("content", "category", "calls"), [([], "cyber", 0), ([], "bio", 1), ([USE], "cyber", 1)])
def test_a_refusal_is_charged_as_anthropic_bills_it(content, category, calls):
    body = {"content": content, "stop_reason": "refusal", "stop_details": {"category": category}}
    with rig(Reply(body=body | {"usage": {"input_tokens": 9, "output_tokens": 0}})) as (gateway, _):
        call(gateway, "messages")
    assert gateway.spend.calls == calls and category in gateway.outage.detail


def test_an_unknown_model_is_no_bad_key_and_a_workspace_has_its_remedy():
    with rig(error(403, code="model_not_found"), error(400, "anthropic-workspace-id is required")) as (gateway, _):
        call(gateway)
        assert "name and base_url" in gateway.outage.detail
        call(gateway)
        assert "headers: {anthropic-workspace-id" in gateway.outage.detail


@pytest.mark.parametrize("wire", PATHS)
@pytest.mark.parametrize(
    ("event", "kind"),
    [
        ({"type": "overloaded_error"}, "overload"),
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
    [error(400, "No such field."), error(500, "Exceeds the context size.")],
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
