from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from school_actions.core.config.root import Config
from school_actions.core.records.gate import Gate
from school_actions.review.case import Case
from school_actions.review.seats import ReviewUnavailable, seat_examiner, seat_panel
from tests.review.cases import ISSUE

MODELS = {"a": {"name": "a"}, "b": {"name": "b"}, "c": {"name": "c", "retention": "zero"}}
COMMAND = {"command": "./judge"}


def seated(judges=None, models=MODELS, **case):
    config = Config.model_validate({"models": models, "judges": judges or {}})
    case = Case(ISSUE, Gate(verdict="verified", base="b", tree="t"), 3, **case)
    return SimpleNamespace(**vars(seat_panel(config, case)), examiner=seat_examiner(config, case))


def who(panel):
    return [seat and (seat.command or seat.model) for seat in (*panel.judges, panel.second, panel.examiner)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"student_model": "a"}, "b b c b"),
        ({"student_model": "a", "preferred": ["a", "c"]}, "c c b c"),
        ({"student_model": "a", "exhausted": ["b"]}, "c c c c"),
        ({"student_model": "a", "exhausted": ["b", "c"]}, "a a a a"),
        ({"student_model": "c", "sensitive": True}, "c c c c"),
        ({"student_model": "a", "models": {**MODELS, "b": {"name": "a"}}}, "c c c c"),
        ({"judges": {"cto": {"model": "a"}}, "student_model": "a"}, "a b c a"),
        ({"judges": {"cto": COMMAND, "second": {"model": "c"}}}, "./judge a c a"),
        ({"judges": {"cto": {"model": "a"}, "second": {"model": "b"}}, "sensitive": True}, "c c c c"),
    ],
)
def test_cto_coo_second_and_examiner(options, expected):
    assert who(seated(**options)) == expected.split()


def test_command_judges_bring_in_no_model():
    assert who(seated({"cto": COMMAND, "coo": {"command": "./coo"}})) == ["./judge", "./coo", "./judge", None]


@pytest.mark.parametrize("role", ["cto", "coo", "second"])
def test_one_command_and_no_model_judges_alone_in_both_roles(role):
    [seat] = seated({role: COMMAND}, models={}).judges
    assert (seat.command, {seat.role, *seat.also}) == ("./judge", {"cto", "coo"})


def test_judging_ones_own_work_is_noted():
    assert "author's own model" in seated(models={"a": MODELS["a"]}, student_model="a").notes[0]
    assert not seated(student_model="a").notes


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"exhausted": ["a", "b", "c"]}, "window", "allowance of a"),
        ({"judges": {"coo": {"model": "b"}}, "exhausted": ["b"]}, "window", "allowance of b"),
        ({"models": {"a": MODELS["a"]}, "sensitive": True}, "judge", "retention: zero"),
        ({"judges": {"cto": {**COMMAND, "model": "a"}}, "sensitive": True}, "judge", "judges.cto"),
    ],
)
def test_a_seat_that_cannot_be_filled(options, kind, words):
    with pytest.raises(ReviewUnavailable, match=words) as raised:
        seated(**options)
    assert raised.value.outage.kind == kind


@pytest.mark.parametrize("judge", [{}, {"command": " "}])
def test_a_judge_who_is_nobody_is_a_config_error(judge):
    with pytest.raises(ValidationError, match="needs a `model` or a `command`"):
        Config.model_validate({"judges": {"cto": judge}})
