"""Forgiving what is harmless in a config (letter case, an empty section), and naming the nearest key for a typo."""

import difflib
import re
import types
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from school_actions.core.errors import InputError
from school_actions.core.text import one_line
from school_actions.core.yaml_input import Numeral

_IN_A_WORKFLOW = "This is the school's config: the workflow of the same name belongs in .github/workflows/."
_BY_NAME = "Keep the key in a secret, and give its variable's name as `key_env`."
_MISTAKES = {"on": _IN_A_WORKFLOW, "jobs": _IN_A_WORKFLOW, "api_key": _BY_NAME, "key": _BY_NAME}


def nearest(word: str, valid: Iterable[str]) -> str:
    choices = list(valid)
    close = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f"Did you mean `{close[0]}`?" if close else f"Valid here: {', '.join(choices) or 'none'}."


def tidy(value: Any, kind: Any, name: str, path: tuple[str, ...] = ()) -> Any:
    """`value` as `kind` expects to be given it. Whatever is really wrong is left for pydantic to report."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return tidy(value, arguments[0], name, path)
    if origin in (Union, types.UnionType):
        for option in arguments:
            value = tidy(value, option, name, path)
        return value
    if origin is Literal and isinstance(value, str | bool):
        word = "off" if value is False else str(value).strip().lower()
        return next((choice for choice in arguments if str(choice).lower() == word), value)
    if origin is dict and isinstance(value, dict):
        return {str(key): tidy(item, arguments[1], name, (*path, str(key))) for key, item in value.items()}
    if origin is list and isinstance(value, list):
        return [tidy(item, arguments[0], name, (*path, str(place))) for place, item in enumerate(value)]
    if kind is str and isinstance(value, bool) and path[-1] in ("setup", "test", "build", "command"):
        return str(value).lower()  # the shell commands `true` and `false`
    if kind is str and (isinstance(value, Numeral) or type(value) in (int, float)):
        return str(value)
    if kind in (int, float) and isinstance(value, Numeral):
        return value.number
    if kind in (int, float) and isinstance(value, bool):
        return str(value)  # pydantic would read true as 1
    if isinstance(kind, type) and issubclass(kind, BaseModel) and isinstance(value, dict):
        return _section(value, kind, name, path)
    return value


def _section(given: dict[Any, Any], kind: type[BaseModel], name: str, path: tuple[str, ...]) -> dict[str, Any]:
    fields = kind.model_fields
    section = {}
    for written, value in given.items():
        key = re.sub(r"\s", "", str(written)).lower()
        place = one_line(".".join((*path, str(written))))
        if key not in fields:
            raise InputError(f"{name}: unknown key `{place}`. {_meant(key, kind, given)}")
        if key in section:
            raise InputError(f"{name}: the key `{place}` is there twice. Keep one.")
        # A section whose lines are all commented out reads as null.
        if value is not None or fields[key].default_factory is None:
            section[key] = tidy(value, fields[key].annotation, name, (*path, key))
    return section


def _meant(key: str, kind: type[BaseModel], given: dict[Any, Any]) -> str:
    if mistake := _MISTAKES.get(key) or ("jobs" in given and _IN_A_WORKFLOW):
        return mistake
    for section, field in kind.model_fields.items():
        if key in getattr(field.annotation, "model_fields", ()):
            return f"Indent it under `{section}:`."
    return nearest(key, kind.model_fields)
