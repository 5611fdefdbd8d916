"""Any program, as a shell command."""

from school_actions.agents.adapters.base import Agent, Assignment, Launch, Transcript
from school_actions.agents.exchange import Exchange
from school_actions.core.records.work import Step
from school_actions.host.process import Finished


def _launch(assignment: Assignment) -> Launch:
    return Launch(["sh", "-c", assignment.command])


def _read(exchange: Exchange, finished: Finished) -> Transcript:
    return Transcript([Step(kind="output", text=finished.output)])


AGENT = Agent(_launch, _read)
