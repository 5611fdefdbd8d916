"""From the bytes of `.github/school.yml` to a checked Config."""

from pydantic import ValidationError

from school_actions.core.config.crew import check_student
from school_actions.core.config.models import PLAN_TOKEN
from school_actions.core.config.root import PATH, Config
from school_actions.core.config.tidy import nearest, tidy
from school_actions.core.errors import InputError
from school_actions.core.text import one_line
from school_actions.core.yaml_input import parse_yaml


def parse_config(data: bytes, name: str = PATH) -> Config:
    document = parse_yaml(data, name)
    if document is None:
        return Config()
    if not isinstance(document, dict):
        raise InputError(f"{name} must be a mapping of keys such as `students:` and `verify:`. See docs/config.md.")
    try:
        config = Config.model_validate(tidy(document, Config, name))
    except ValidationError as error:
        raise InputError(f"{name}: {_explain(error)}") from error
    try:
        _check_references(config)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return config


def _explain(error: ValidationError) -> str:
    first = error.errors(include_url=False)[0]
    key = ".".join(str(part) for part in first["loc"])
    if first["type"] == "missing":
        return f"`{key}` is missing. Add it."
    if first["type"] == "value_error":
        return f"`{key}`: {first['msg'].removeprefix('Value error, ')}"
    wanted = "should be a mapping of keys" if first["type"] in ("model_type", "dict_type") else first["msg"]
    wanted = wanted.removeprefix("Input ").split(", unable to parse")[0]
    pasted_key = key.endswith(("key_env", "base_url"))
    given = "" if pasted_key else f", but is {one_line(repr(first['input']), 60)}"
    listed = first["type"] == "string_type" and isinstance(first["input"], list)
    fix = " Give one value; join commands with `&&`." if listed else ""
    return f"`{key}` {wanted[0].lower()}{wanted[1:]}{given}.{fix}"


def _check_references(config: Config) -> None:
    users = {f"students.{name}": student.model for name, student in config.students.items()}
    users |= {f"judges.{name}": judge.model for name, judge in config.judges if judge}
    users = {f"{key}.model": model for key, model in users.items()}
    users |= {f"memory.{key}": value for key, value in config.memory if key in ("model", "embeddings")}
    for key, model in users.items():
        if model is not None and model not in config.models:
            raise InputError(f"`{key}` names `{model}`, which is not in `models`. {nearest(model, config.models)}")
    _check_plan_tokens(config, users)
    for name, student in config.students.items():
        check_student(name, student, config.models[student.model] if student.model else None)


def _check_plan_tokens(config: Config, users: dict[str, str | None]) -> None:
    """Refuse any use of a Claude plan's token but by a student who runs Claude Code."""
    why = f"Anthropic allows {PLAN_TOKEN} in Claude Code alone"
    allowed = [f"students.{name}.model" for name, each in config.students.items() if each.program == "claude-code"]
    for key, model in users.items():
        if model and config.models[model].is_claude_plan and key not in allowed:
            raise InputError(f"`{key}` names `{model}`, but {why}. Use `agent: claude-code`, or another model.")
    if config.models and not config.judging_models and not (config.judges.cto and config.judges.coo):
        raise InputError(f"No model can judge: {why}. Add a model with an API key, or two `command` judges.")
