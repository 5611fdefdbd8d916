"""Who reviews: the configured judges, and defaults for the seats that the config leaves empty."""

from dataclasses import dataclass, replace

from school_actions.core.config.review import Judge
from school_actions.core.config.root import Config
from school_actions.core.errors import SchoolError
from school_actions.core.exams import has_examiner
from school_actions.core.records.spend import Outage
from school_actions.review.case import Case


class ReviewUnavailable(SchoolError):
    """The review cannot be completed, through no fault of the patch."""

    def __init__(self, why: Outage | str) -> None:
        self.outage = why if isinstance(why, Outage) else Outage(kind="judge", detail=why)
        super().__init__(self.outage.detail)


@dataclass(frozen=True)
class Seat:
    role: str
    model: str | None = None
    command: str | None = None
    also: tuple[str, ...] = ()  # the roles of seats that nobody fills

    @property
    def label(self) -> str:
        return f"{self.role} ({'command' if self.command else self.model})"


@dataclass(frozen=True)
class Panel:
    judges: list[Seat]
    second: Seat
    notes: list[str]


def is_configured(config: Config) -> bool:
    return bool(config.models or config.judges.cto or config.judges.coo or config.judges.second)


def usable_models(config: Config, case: Case) -> list[str]:
    """The models that may review this case now, best first and the student's own last."""
    ranked = [name for name in dict.fromkeys([*case.preferred, *config.models]) if name in config.judging_models]
    allowed = [name for name in ranked if not case.sensitive or config.models[name].retention == "zero"]
    if not allowed:
        raise ReviewUnavailable(
            "The task or its change is sensitive, and no model that could review it has `retention: zero`. "
            "Add one under `models`, or use `command` judges."
        )
    if not (willing := [name for name in allowed if name not in case.refused]):
        raise _refused(allowed[0])
    if usable := [name for name in willing if name not in case.exhausted]:
        return sorted(usable, key=lambda name: _is_students(config, case, name))
    raise _closed(willing[0])


def seat_panel(config: Config, case: Case) -> Panel:
    """Fill every seat, or raise Unavailable before anything is paid."""
    notes: list[str] = []
    named = {"cto": config.judges.cto, "coo": config.judges.coo}
    if config.models or all(named.values()):
        judges = [_seat(config, case, role, judge, notes) for role, judge in named.items()]
    else:
        role, other = ("coo", "cto") if named["coo"] else ("cto", "coo")
        judges = [replace(_seat(config, case, role, named[role] or config.judges.second, notes), also=(other,))]
    direct = [seat.model for seat in judges if seat.model and not seat.command]
    if config.judges.second:
        second = _seat(config, case, "second", config.judges.second, notes)
    elif direct:
        second = Seat("second", _another(config, case, direct))
    else:
        second = Seat("second", judges[0].model, judges[0].command)
    if any(_is_students(config, case, name) for name in direct):
        notes.append("A reviewer is the author's own model. Another model would be more independent.")
    return Panel(judges, second, notes)


def seat_examiner(config: Config, case: Case) -> Seat | None:
    """Return the configured examiner; else the model of the first judge who is one; else None."""
    if not has_examiner(config):
        return None
    if config.judges.examiner:
        return _seat(config, case, "examiner", config.judges.examiner, [])
    for role, judge in (("cto", config.judges.cto), ("coo", config.judges.coo)):
        if not (judge and judge.command):
            return replace(_seat(config, case, role, judge, []), role="examiner")
    return None


def stand_in_for(config: Config, case: Case, seat: Seat, notes: list[str]) -> Seat:
    """Return the seat with the next model in place of one that has refused."""
    if seat.command:  # it may depend on its model's protocol
        raise _refused(str(seat.model))
    model = usable_models(config, case)[0]
    notes.append(f"{model} stood in as {seat.role} for {seat.model}, which refused on safety grounds.")
    return replace(seat, model=model)


def _seat(config: Config, case: Case, role: str, judge: Judge | None, notes: list[str]) -> Seat:
    if judge is None:
        return Seat(role, usable_models(config, case)[0])
    if judge.model is None:
        return Seat(role, command=judge.command)
    if case.sensitive and config.models[judge.model].retention != "zero":
        if judge.command:
            raise ReviewUnavailable(
                f"The task or its change is sensitive, and the model of `judges.{role}` lacks `retention: zero`. "
                "Give that judge a model that has it."
            )
        stand_in = usable_models(config, case)[0]
        notes.append(f"{stand_in} stood in for {judge.model} as {role}: sensitive work needs zero retention.")
        return Seat(role, stand_in)
    if judge.model in case.refused:
        return stand_in_for(config, case, Seat(role, judge.model, judge.command), notes)
    if judge.model in case.exhausted:
        raise _closed(judge.model)
    return Seat(role, judge.model, judge.command)


def _another(config: Config, case: Case, seated: list[str]) -> str:
    """A model that has neither judged nor written the patch; else a judge again, who gets the harsher brief."""
    used = {config.models[name].name for name in seated}
    fresh = (name for name in usable_models(config, case) if config.models[name].name not in used)
    return next((name for name in fresh if not _is_students(config, case, name)), seated[0])


def _is_students(config: Config, case: Case, name: str) -> bool:
    """By the provider's name, since two entries can be one model."""
    own = config.models.get(case.student_model or "")
    return own is not None and own.name == config.models[name].name


def _refused(model: str) -> ReviewUnavailable:
    detail = f"Model {model} refused on safety grounds, and no other can take its place in the review. Add one."
    return ReviewUnavailable(Outage(kind="refusal", model=model, detail=detail))


def _closed(model: str) -> ReviewUnavailable:
    detail = f"The allowance of {model} is used up, and no other model can take its place in the review."
    return ReviewUnavailable(Outage(kind="window", model=model, detail=detail))
