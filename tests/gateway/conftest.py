import pytest

from school_actions.gateway import call


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(call, "BACKOFF", {kind: (0.001,) * len(waits) for kind, waits in call.BACKOFF.items()})
