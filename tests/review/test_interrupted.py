import os

import pytest

from school_actions.core.records.gate import Gate
from school_actions.loop import holds, standalone_review
from school_actions.runtime.school import open_school
from school_actions.state import judging
from tests.support.loop import local_school


def test_a_review_that_is_interrupted_before_any_call_costs_nothing(tmp_path, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(standalone_review, "run_entire", interrupt)
    model = {"api": "openai", "name": "m", "base_url": "http://127.0.0.1:1/v1"}
    with open_school(local_school(tmp_path, {}, models={"m": model}).repo, {"PATH": os.environ["PATH"]}) as school:
        holds.hold_school(school, "So that there is a school", "bob")
        holds.release_school(school)
        gate = Gate(verdict="verified", base=school.policy, tree=school.trees.tree_of(school.policy))
        with pytest.raises(KeyboardInterrupt):
            standalone_review.reserve_and_review(school, gate, None)
        assert [(charge.usd, charge.settled) for charge in judging.read(school.state.read()).values()] == [(0, True)]
