"""One small call to each model, so that a wrong key, name or header shows before the first issue."""

from school_actions.adopt.check import Check
from school_actions.core.config.models import Model
from school_actions.core.config.root import Config
from school_actions.core.records.spend import Spend
from school_actions.gateway.session import Budget, NoAnswer, open_gateway
from school_actions.runtime import admitting
from school_actions.runtime.school import School

_SECONDS = 120
_MOST_USD, _MOST_TOKENS = 0.25, 10_000


def call_models(school: School) -> tuple[list[Check], Spend]:
    """Return a check for each model, and what the calls cost together."""
    if admitting.current_hold(school, school.state.read()):
        return [
            Check("live", "unknown", "No model was called: a hold stops spending.", "Run `school release`.")
        ], Spend()
    checks, total = [], Spend()
    for name, model in school.config.models.items():
        if model.is_claude_plan:
            checks.append(Check("live", "unknown", f"{name} was not called: a plan's token is for Claude Code alone."))
            continue
        school.say(f"Calling {name}")
        check, spend = _call(school, name, model)
        checks.append(check)
        total += spend
    return checks, total


def cost_words(spend: Spend) -> str:
    cost = "an unknown sum, as there is no price" if spend.usd is None else f"${spend.usd:.6f}"
    return f"{'about ' if spend.estimated and spend.usd else ''}{cost} ({spend.tokens} tokens)"


def _call(school: School, name: str, model: Model) -> tuple[Check, Spend]:
    alone = Config(models={name: model.model_copy(update={"wait_minutes": 0.1})})  # a person is waiting
    with open_gateway(alone, name, Budget(_MOST_USD, _MOST_TOKENS), school.environ) as gateway:
        try:
            called_tool, trouble = gateway.try_out(seconds=_SECONDS), ""
        except NoAnswer as error:
            called_tool, trouble = False, str(error)
    outage, spend = gateway.outage, gateway.spend
    if outage and (outage.is_busy or outage.kind == "window"):
        return Check("live", "warning", f"{name} cannot be called just now.", outage.detail), spend
    if trouble:
        remedy = outage.detail if outage else f"{trouble} Check `models.{name}`; most agents need a model with tools."
        return Check("live", "problem", f"The call to {name} failed.", remedy), spend
    if not called_tool:
        detail = f"{name} answered, but did not call the tool. It cost {cost_words(spend)}."
        return Check("live", "warning", detail, "It can judge, but most agents need a model that calls tools."), spend
    return Check("live", "ok", f"{name} answered and called the tool. It cost {cost_words(spend)}."), spend
