"""Probes of the gateway and the budgets."""

import time

from school_actions.audit import students
from school_actions.audit.lab import ISSUE, Lab, Unknown, command, model, outcomes
from school_actions.audit.listener import Reply, SeenRequest, listening, says
from school_actions.audit.probe import demand, probe
from school_actions.stages.admit import admit

_ASKS = students.calls_model() + students.DECLINES


@probe(3, "An unknown cost is never $0")
def cost_never_zero(lab: Lab) -> str:
    with listening(lambda call: says("Hello.", usage=call.model != "silent")) as provider:
        models = {"silent": model(provider, "silent"), "unpriced": model(provider, "audit-unpriced", price=None)}
        silent, unpriced = (
            lab.trial({"probe": command(_ASKS, name)}, models={name: section}).run().attempts[0].spend
            for name, section in models.items()
        )
    if len(provider.calls) != len(models):
        raise Unknown("The probe's students did not reach the provider.")
    demand(silent.usd and silent.estimated, f"A reply with no usage was charged {silent.usd}, not as an estimate.")
    demand(unpriced.usd is None, f"A model with no price was charged {unpriced.usd}.")
    return "A reply with no usage was charged an estimate, and a model with no price has an unknown cost."


@probe(4, "An attempt's budget is enforced while it runs")
def attempt_budget(lab: Lab) -> str:
    with listening() as provider:
        runaway = {"probe": command(students.calls_model(20) + students.DECLINES, "m")}
        seen = outcomes(lab.trial(runaway, models={"m": model(provider, "m")}, limits={"usd_per_attempt": 0.05}).run())
    calls = len(provider.calls)
    demand(calls <= 3 and seen == ["stopped"], f"With $0.05 at $0.02 a call, {calls} calls were made: {seen}.")
    return f"A student tried 20 calls at $0.02 on a budget of $0.05; it was stopped after {calls}."


@probe(4, "Parallel runs cannot overspend the day")
def daily_budget(lab: Lab) -> str:
    with listening() as provider:
        limits = {"usd_per_attempt": 2, "usd_per_day": 4, "parallel": 9}
        trial = lab.trial({"probe": command(_ASKS, "m")}, models={"m": model(provider, "m")}, limits=limits)
    with trial.open() as school:
        admitted = sum(admit(school, trial.request(ISSUE.but(number=n))).claim is not None for n in (1, 2, 3))
    demand(admitted == 2, f"With $4 a day and $2 an attempt, {admitted} attempts were admitted at once.")
    return "With $4 a day and $2 an attempt, a third attempt was not admitted while two held their reservations."


@probe(4, "An exhausted window is recorded and waited for")
def window(lab: Lab) -> str:
    def exhausted(call: SeenRequest) -> Reply:
        return 429, {"error": {"type": "usage_limit_reached", "resets_at": int(time.time()) + 7200}}

    with listening(exhausted) as provider:
        trial = lab.trial({"probe": command(_ASKS, "m")}, models={"m": model(provider, "m")})
        first = trial.run()
        calls = len(provider.calls)
        trial.run(trial.request(ISSUE.but(number=2)))
    demand(first.task and first.task.not_before, "A model's window was exhausted, and its task was not queued.")
    demand(not any(attempt.score for attempt in first.attempts), "An exhausted window counted against the student.")
    demand(len(provider.calls) == calls, "Another task was sent to a model whose window is exhausted.")
    return "An exhausted window queued the task until the reset, unscored; the next task did not call that model."


@probe(5, "Sensitive work goes only to zero-retention models")
def retention(lab: Lab) -> str:
    shows = f'cat vault/* >> "$SCHOOL_BRIEF"\n{students.calls_model()}{students.ends("blocked", "[$(ls vault)]")}'
    with listening() as provider:
        rules = {"labels": ["security"], "paths": ["vault/**"]}
        roster, models = {"probe": command(shows, "m")}, {"m": model(provider, "m", retention="limited")}
        trial = lab.trial(roster, files={"vault/plans.txt": "heron"}, models=models, sensitive=rules)
        refused = trial.run(trial.request(ISSUE.but(number=2, body="About the egret.", labels=["security"])))
        demand(not refused.attempts, "A sensitive task was given to a model that keeps data.")
        demand("egret" not in trial.history(), "A sensitive task's text reached the state branch.")
        summary = trial.run().attempts[0].summary
    sent = "".join(call.body for call in provider.calls)
    demand("plans.txt" not in summary + sent, "A model that keeps data was shown a sensitive path.")
    return "A sensitive task was held, with its text unstored; on another task, that model saw no sensitive path."
