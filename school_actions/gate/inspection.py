"""What a check is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

from school_actions.core.records.gate import Reason, Witness
from school_actions.gate.runs import Abandoned, Decided
from school_actions.gate.split import Split
from school_actions.gate.suite import Suite
from school_actions.gate.terms import Terms
from school_actions.workspace.environment import Environment


@dataclass
class Findings:
    """What one check found. A reason counts against the evidence that its code bears on, whichever check met it."""

    summary: str = ""  # empty if the check did not run to its end; every audience sees it, so it names no file or test
    figures: dict[str, int] = field(default_factory=dict)
    reasons: list[Reason] = field(default_factory=list)  # notes too
    lacking: list[Reason] = field(default_factory=list)  # why there is no evidence; told only if nothing is graver
    fail_to_pass: list[str] = field(default_factory=list)
    regressions: list[str] = field(default_factory=list)
    witnesses: list[Witness] = field(default_factory=list)

    def add(self, **figures: int) -> None:
        for name, figure in figures.items():
            self.figures[name] = self.figures.get(name, 0) + figure


@dataclass(frozen=True)
class Inspection:
    environment: Environment
    split: Split
    suites: list[Suite]  # one a project
    terms: Terms

    @property
    def complete(self) -> bool:
        """Whether the results of every project can be used."""
        return not any(suite.abandoned for suite in self.suites)

    def in_each_project(self, look: Callable[[Suite, Findings], None]) -> Findings:
        """Gather what `look` finds in each project. One whose runs prove unusable is left out from then on."""
        found = Findings()
        for suite in self.suites:
            if suite.abandoned:
                continue
            try:
                look(suite, found)
            except Abandoned:
                continue
            except Decided as decided:
                found.reasons.append(decided.reason)
                found.regressions += map(suite.full_name, decided.regressions)
                suite.abandon()
        return found
