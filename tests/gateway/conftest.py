import pytest

from school_actions.gateway import call


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(call, "FIRST_WAIT", 0.002)
    monkeypatch.setattr(call, "LONGEST_WAIT", 0.01)
