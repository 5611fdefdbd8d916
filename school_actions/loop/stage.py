"""Running one stage, if it is the bookbag's next."""

import importlib
from dataclasses import replace

from school_actions.core.flow import Stage, next_stage
from school_actions.gateway import meter
from school_actions.loop.interruptions import meter_of
from school_actions.runtime import screenshots
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School


def run_stage(school: School, bag: Bookbag, stage: Stage) -> bool:
    """Returns whether it ran. A stage that is not next does nothing, so no order of steps can skip the gate."""
    records = bag.records()
    if next_stage(records) != stage:
        return False
    school = replace(school, environ=meter.start(bag.folder / meter_of(stage), records.spend, school.environ))
    school = replace(school.pinned(records.admission.claim), images=screenshots.of(bag))
    # Imported by name, so that a job loads only the capability that it uses.
    importlib.import_module(f"school_actions.stages.{stage}").run(school, bag, records)
    return True
