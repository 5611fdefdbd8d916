"""Any program, as a shell command."""

from school_actions.core.records.work import Step
from school_actions.crew.agents.base import Account, Agent, Launch, Seat
from school_actions.crew.desk import Desk
from school_actions.host.process import Finished


def _launch(seat: Seat) -> Launch:
    return Launch(["sh", "-c", seat.student.command or ""])


def _read(desk: Desk, finished: Finished) -> Account:
    return Account([Step(kind="output", text=finished.output)])


AGENT = Agent(_launch, _read)
