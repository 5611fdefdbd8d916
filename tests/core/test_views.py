"""A sensitive record's public view holds the named fields and nothing else."""

import typing

import pytest

from school_actions.core import views
from school_actions.core.records.base import Record
from school_actions.core.records.claim import Claim
from school_actions.core.records.gate import Gate, Reason, Witness
from school_actions.core.records.ledger import Score
from school_actions.core.records.review import Finding, Review
from school_actions.core.records.spend import Outage, Spend
from school_actions.core.records.work import Work

DECOY = "heron"


def records_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Record):
        return [annotation]
    return [kind for part in typing.get_args(annotation) for kind in records_in(part)]


@pytest.mark.parametrize("kind", views.FACTS, ids=lambda kind: kind.__name__)
def test_a_record_inside_a_named_field_has_its_own_view(kind):
    inner = {each for name in views.FACTS[kind].split() for each in records_in(kind.model_fields[name].annotation)}
    assert inner <= {*views.FACTS, Claim, Score, Spend}


@pytest.mark.parametrize(
    "record",
    [
        Gate(verdict="failed", base="b", tree="t", reasons=[Reason(code="regression", message=DECOY, detail=DECOY)]),
        Review(status="vetoed", notes=[DECOY], findings=[Finding(judge="cto", severity="HIGH", summary=DECOY)]),
        Work(ending="done", message=DECOY, paths=[DECOY], refusal=DECOY, outage=Outage(kind="agent", detail=DECOY)),
    ],
)
def test_text_is_withheld_at_every_depth(record):
    assert DECOY not in views.public(record, sensitive=True).model_dump_json()
    assert views.public(record, sensitive=False) == record


def test_a_new_field_is_private_until_it_is_named(monkeypatch):
    class Later(Work):
        diary: str = ""

    work = Later(ending="done", diary=DECOY)
    monkeypatch.setitem(views.FACTS, Later, views.FACTS[Work])
    assert views.public(work, sensitive=True).diary == ""
    monkeypatch.setitem(views.FACTS, Later, f"{views.FACTS[Work]} diary")
    assert views.public(work, sensitive=True).diary == DECOY


def test_where_tests_can_read_sensitive_files_only_open_names_are_kept():
    quoting = Reason(code="regression", message=DECOY, detail=DECOY, path=f"vault/{DECOY}.py", line=3)
    gate = Gate(
        verdict="failed",
        base="b",
        tree="t",
        reasons=[quoting, quoting.but(path="calc.py")],
        regressions=[f"test_calc.py::test_fee[{DECOY}]", f"vault/test_{DECOY}.py::test_it"],
        witnesses=[Witness(test=f"test_calc.py::test_new[{DECOY}]", before=DECOY)],
    )
    view = views.screened(gate, ["vault/**"])
    assert DECOY not in view.model_dump_json()
    assert (view.regressions[0], len(view.regressions), view.reasons[1].path) == (
        "test_calc.py::test_fee",
        2,
        "calc.py",
    )
    assert views.screened(gate, []) == gate
