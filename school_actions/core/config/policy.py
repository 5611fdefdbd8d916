"""Limits, sensitivity, routing, sources of tasks, publishing and notices."""

from typing import Literal

from pydantic import Field

from school_actions.core.config.section import Guards, Names, Section

ShipMode = Literal["no-mistakes", "direct-PR", "local-only"]


class Limits(Section):
    usd_per_attempt: float = Field(default=3, ge=0)
    """The most that one attempt may cost, student and review together."""
    usd_per_day: float = Field(default=30, ge=0)
    """The most that the school may spend in a day (UTC)."""
    tokens_per_attempt: int = Field(default=2_000_000, gt=0)
    """The cap for a model whose price is unknown."""
    minutes_per_attempt: float = Field(default=30, gt=0, le=300)
    """When a student's whole process tree is ended."""
    parallel: int = Field(default=3, ge=1)
    """How many tasks work at once. `CREW_MAX_PER_CYCLE` overrides it."""


class Sensitive(Section):
    labels: Guards = Field(default_factory=list)
    """A task with one of these labels goes to a zero-retention model or is held."""
    paths: Guards = Field(default_factory=list)
    """The same for a task that names one of these paths; other models never see them."""
    all: bool = False
    """Treat every task as sensitive."""


class Publish(Section):
    mode: ShipMode = "no-mistakes"
    """`no-mistakes`: gate, judges, PR. `direct-PR`: gate, then a draft PR for a person. `local-only`: a branch."""
    base_branch: str | None = None
    """The branch that work starts from and targets. Default: the default branch."""
    signed: bool = False
    """Make the commit through GitHub's API, which signs it."""
    sign_off: str | None = Field(default=None, pattern=r"^[^<>\n]*[^<>\s] <[^<>@\s]+@[^<>\s]+>$")
    """`Name <address>`: each commit gets this author and its `Signed-off-by`, for a project that asks for the DCO."""
    labels: Names = Field(default_factory=list)
    """Labels for each new pull request."""
    reviewers: Names = Field(default_factory=list)
    """Users, or teams as `owner/team`, to ask for a review. Default: the code owners, or else whoever asked."""
    remind_days: float = Field(default=3, ge=0, le=365)
    """When the reviewers of a pull request with no review are reminded, once. 0: never."""


class Sources(Section):
    beads: bool = False
    """Let the cycle take ready tasks from Beads."""
    beads_label: str | None = "school"
    """Take only the beads that have this label; `null` takes all."""


class Routing(Section):
    wrong_pr_usd: float = Field(default=10, ge=0)
    """What a wrong pull request costs in a person's time."""
    practice_usd: float = Field(default=15, ge=0)
    """The most that one `school practice` may spend, on each runner. It also counts against the day's budget."""


class Mail(Section):
    inbox: str
    """The AgentMail inbox that sends notices and gets replies. The key is `AGENTMAIL_API_KEY`."""
    to: Names = Field(min_length=1)
    """The addresses that get notices."""
    allowed: Names = Field(default_factory=list)
    """The addresses whose replies may approve, reject or fix. Default: none."""


class Notify(Section):
    owners: Names = Field(default_factory=list)
    """Users or teams to mention when nobody in particular asked for the task."""
    mail: Mail | None = None
    """Send notices by AgentMail too."""
