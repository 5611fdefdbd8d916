"""The default agent, through the gateway, against a real model that is too small to fix anything."""

import pytest

from tests.support import llama
from tests.support.students import Classroom


@pytest.mark.large
@pytest.mark.timeout(1800)  # the first run downloads llama.cpp and the weights
def test_real_tokens_are_counted_and_the_failure_is_a_failure(tmp_path):
    with llama.serve(tmp_path / "llama.log") as server:
        room = Classroom(tmp_path, {}, server=server, config={"limits": {"minutes_per_attempt": 8}})
        work = room.attempt()
        generated = server.generated()
    spend = work.spend
    assert (work.outage, work.stop, work.tree) == (None, None, None)
    assert work.ending in ("silent", "failed")
    assert spend.output_tokens == generated > 0
    assert spend.input_tokens > 500 * spend.calls and not spend.estimated
    assert spend.usd == pytest.approx((spend.input_tokens + 2 * spend.output_tokens) / 1e6)
    assert len(room.steps("message").split()) > 10
