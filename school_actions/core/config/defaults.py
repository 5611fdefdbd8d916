"""The school that one API key gives, with no config."""

from collections.abc import Mapping

from school_actions.core.config.crew import Student
from school_actions.core.config.models import Model
from school_actions.core.config.root import Config

_MODELS = {
    "anthropic": {"cheap": "claude-haiku-5-5", "strong": "claude-opus-5-5", "judge": "claude-sonnet-5-5"},
    "openai": {"cheap": "gpt-6-luna", "strong": "gpt-6.2-sol", "judge": "gpt-6.1-sol"},
}


def provider_in(environ: Mapping[str, str]) -> str | None:
    """Whose default key there is. Jobs that hold no key are told in SCHOOL_PROVIDERS."""
    told = environ.get("SCHOOL_PROVIDERS", "").split()
    return next((api for api in _MODELS if api in told or environ.get(f"{api.upper()}_API_KEY", "").strip()), None)


def with_defaults(config: Config, provider: str | None, environ: Mapping[str, str]) -> Config:
    if config.students:
        return config
    if config.models:
        students = {name: Student(model=name) for name in config.judging_models}
        students |= {name: Student(agent="claude-code", model=name) for name in config.models if name not in students}
        return config.model_copy(update={"students": students})
    if provider is None:
        return config
    # The provider's own variable for its endpoint is honoured, as its clients honour it.
    reach = {"api": provider, "key_env": f"{provider.upper()}_API_KEY"}
    reach |= {"base_url": url} if (url := environ.get(f"{provider.upper()}_BASE_URL")) else {}
    names = _MODELS[provider]
    models = {role: Model.model_validate({**reach, "name": names[role]}) for role in ("judge", "cheap", "strong")}
    students = {role: Student(model=role) for role in ("cheap", "strong")}
    return config.model_copy(update={"models": models, "students": students})
