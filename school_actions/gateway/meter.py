"""A journal of what a stage spends, so that a run that dies is charged for that and no more."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from school_actions.core.records.base import Record
from school_actions.core.records.spend import Spend

VARIABLE = "SCHOOL_METER"  # in the supervisor's environment, which every gateway is given


class Reading(Record):
    account: str
    spend: Spend  # in all
    calling: bool = False  # a call is under way, and may cost anything


def start(path: Path, before: Spend, environ: Mapping[str, str]) -> dict[str, str]:
    """Begin a journal with what was spent before. Returns the environment under which gateways add to it."""
    path.write_text(Reading(account="before", spend=before).model_dump_json() + "\n")
    return {**environ, VARIABLE: str(path)}


def note(environ: Mapping[str, str], reading: Reading) -> None:
    if environ.get(VARIABLE):
        with open(environ[VARIABLE], "a") as journal:
            journal.write(reading.model_dump_json() + "\n")


def total(journal: bytes) -> Spend | None:
    """Add up each account's last reading. None if that is not all that can have been spent."""
    try:
        readings = [Reading.model_validate_json(line) for line in journal.splitlines()]
    except ValidationError:
        return None
    last = {reading.account: reading for reading in readings}.values()
    if not last or any(reading.calling for reading in last):
        return None
    return sum((reading.spend for reading in last), Spend())
