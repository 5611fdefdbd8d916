"""What a student is asked, and what surrounds its run, in the sandbox or on the host: launch, progress and result."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from school_actions.agents.adapters.base import Agent, Assignment, Launch
from school_actions.agents.adapters.table import AGENTS
from school_actions.agents.exchange import Exchange, Progress
from school_actions.agents.install import Installed, install
from school_actions.agents.session import AgentSession
from school_actions.core import limits
from school_actions.core.config.crew import Student
from school_actions.core.records.spend import Outage
from school_actions.core.records.work import Trajectory, Work
from school_actions.core.text import clip, one_line, storable
from school_actions.crew import copy
from school_actions.crew.ending import MESSAGE_CHARACTERS
from school_actions.gateway import endpoint, wires
from school_actions.repo.trees import EXECUTABLE, FILE
from school_actions.sandbox.base import Sandbox

_HANDED_BYTES = 200 * limits.KIB
# For `school-check`: from a candidate tree, and whether to give up, to an exit code and words.
Adviser = Callable[[str, Callable[[], bool]], tuple[int, str]]


@dataclass(frozen=True)
class Order:
    task: str
    student: str  # a name under `students`
    brief: str
    start: str  # a tree: the base's, or an earlier round's
    usd: float
    origin: str | None = None  # the tree from which its work counts, if `start` holds some of that work already
    scout: bool = False
    sensitive: bool = False
    files: Sequence[str] = ()  # ranked, for agents that must be handed files
    checkpoints: Path | None = None  # where to put a git bundle of the student's Entire checkpoints, if it made any
    check: Adviser | None = None


@dataclass(frozen=True)
class StudentSession(AgentSession):
    order: Order
    student: Student
    started: float = field(default_factory=time.monotonic)
    notes: list[str] = field(default_factory=list)

    @property
    def agent(self) -> Agent:
        return AGENTS[self.student.program]

    @property
    def hidden(self) -> Sequence[str]:
        return self.ctx.config.hidden_from_student(self.order.student)

    @property
    def seconds(self) -> float:
        return self.ctx.config.limits.minutes_per_attempt * 60

    def say(self, text: str) -> None:
        self.ctx.say(f"{self.order.student}: {one_line(self.sanitiser.text(text))}")

    def progress(self, exchange: Exchange) -> Progress:
        """Pass on `working:` lines, except a sensitive task's: a job's log outlives its artifacts."""
        return Progress(exchange.folder / exchange.status, (lambda text: None) if self.order.sensitive else self.say)

    def note(self, text: str) -> None:
        """Say it now, and keep it for the person who reads the outcome."""
        self.notes.append(text)
        self.say(text)

    def install(self, sandbox: Sandbox | None) -> Installed | None:
        """The agent, for a sandbox or (None) the host. Raises NotInstalled."""
        ctx, package = self.ctx, self.agent.package
        return install(package, ctx.environ, ctx.say, ctx.stop, sandbox) if package else None

    def launch(self, exchange: Exchange, installed: Installed | None, seen: str, *, tests: Sequence[str]) -> Launch:
        """How to start the agent in a copy of the tree `seen`."""
        entries = self.ctx.trees.entries(seen) if self.order.files else {}
        files = [
            path
            for path in self.order.files
            if (entry := entries.get(path)) and entry.mode in (FILE, EXECUTABLE) and entry.size <= _HANDED_BYTES
        ]
        model = self.ctx.config.models[self.student.model] if self.student.model else None
        name, api = (model.name, model.api) if model else ("", "")
        program = str(installed.program) if installed else ""
        command = self.student.command or ""
        assignment = Assignment(exchange, program, name, api, command, self.order.scout, files, tests)
        if model:
            responses = api == "openai" and endpoint.is_vendor(model)
            assignment = replace(assignment, reply_tokens=wires.reply_tokens(model), responses=responses)
        launch = self.agent.launch(assignment)
        return replace(launch, env={**self.env, **exchange.env, **launch.env})

    def with_patch(self, work: Work, tree: str) -> Work:
        trees = self.ctx.trees
        changes = trees.changes(self.order.origin or self.order.start, tree)
        if not changes:
            return work
        if refusal := copy.refusal(trees, changes, self.secrets):
            return work.but(refusal=refusal)
        return work.but(tree=tree, paths=[change.path for change in trees.changes(self.ctx.base, tree)])

    def unstarted(self, outage: Outage | None = None) -> tuple[Work, Trajectory]:
        work = Work(ending="failed", message="The student was not started.", outage=outage)
        return self.close(work, cut_short=True), Trajectory(agent=self.student.agent)

    def close(self, work: Work, *, cut_short: bool) -> Work:
        """Add what the gateway saw. A hold that comes after the student has finished is for the next stage."""
        gateway = self.gateway
        stop = (gateway.stopped if gateway else None) or (self.ctx.stop() if cut_short else None)
        outage = (gateway.outage if gateway else None) or work.outage
        if gateway and not (stop or outage) and work.ending in ("failed", "timeout", "silent"):
            outage = gateway.explain_failure(self.seconds if work.ending == "timeout" else None)
        clean = self.sanitiser.record(
            work.but(
                tree=None,
                paths=[storable(path) for path in work.paths],
                notes=self.notes,
                outage=None if stop else outage,
                stop=stop,
                seconds=round(time.monotonic() - self.started, 2),
                sandbox=work.sandbox or self.ctx.sandbox.name,
            )
        )
        return clean.but(tree=work.tree, message=clip(clean.message, MESSAGE_CHARACTERS))

    def billed(self, work: Work) -> Work:
        """Add the spend. Call it once the gateway has closed: only then is a call that was cut off charged."""
        return work.but(spend=self.gateway.spend) if self.gateway else work
