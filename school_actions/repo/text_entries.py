"""Reading an anchors.yaml or a roles.yaml, with errors that name the entry and the fix."""

import difflib
import re
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from school_actions.core.config.section import Section
from school_actions.core.errors import InputError
from school_actions.core.text import one_line
from school_actions.core.yaml_input import parse_yaml


def _phrases(value: Any) -> Any:
    """A list, or text with commas, semicolons or line breaks."""
    if isinstance(value, str):
        return [part.strip() for part in re.split(r"[,;\n]", value) if part.strip()]
    return [] if value is None else value


class _Entry(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _text_alone(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value


class Anchor(_Entry):
    text: str = Field(min_length=1)
    when: Annotated[list[str], BeforeValidator(_phrases)] | None = None  # words of an issue that call for it


class Role(_Entry):
    text: str | None = None  # a repository may change the text, the anchors or both
    anchors: Annotated[list[str], BeforeValidator(_phrases)] | None = None


E = TypeVar("E", Anchor, Role)


def suggestion(word: object, known: Iterable[str]) -> str:
    by_folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(str(word).casefold(), by_folded, 1)
    return f" Did you mean `{by_folded[near[0]]}`?" if near else ""


def read_entries(data: bytes, name: str, key: str, model: type[E]) -> dict[str, E | None]:
    """Read `format: 1` and a mapping under `key`."""
    document = parse_yaml(data, name) or {}
    shape = f"Write `{key}:`, and under it `NAME: {{text: ...}}` for each."
    if not isinstance(document, dict):
        raise InputError(f"{name} is not a mapping. {shape}")
    if unknown := [word for word in document if word not in ("format", key)]:
        hint = suggestion(unknown[0], ["format", key]) or f" {shape}"
        raise InputError(f"{name} has the unknown key `{one_line(str(unknown[0]))}`.{hint}")
    if str(document.get("format", 1)) not in ("1", "1.0"):
        raise InputError(f"{name} has a `format` that this release cannot read. Use `format: 1`, or upgrade.")
    listed = document.get(key) or {}
    if not isinstance(listed, dict):
        raise InputError(f"{name}: `{key}` is not a mapping. {shape}")
    found: dict[str, E | None] = {}
    for title, entry in listed.items():
        if title in model.model_fields and not isinstance(entry, dict):
            raise InputError(f"{name}: `{key}.{title}` belongs to no entry. Indent `{title}` below the name.")
        try:
            found[_bare(str(title))] = None if entry is None else model.model_validate(entry)
        except ValidationError as error:
            raise InputError(f"{name}: {_explained(error, f'{key}.{title}', list(model.model_fields))}") from error
    return found


def _explained(error: ValidationError, entry: str, keys: list[str]) -> str:
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    said = f"{fault['msg']}."
    if fault["type"] == "extra_forbidden":
        said = "unknown key." + suggestion(fault["loc"][-1], keys)
    elif fault["loc"] in ((), ("text",)):
        said = "a sentence is needed here. Write `text: ...`, or remove the entry."
    return f"`{one_line('.'.join([entry, *map(str, fault['loc'])]))}`: {said}"


def _bare(name: str) -> str:
    return " ".join(name.strip().removeprefix("[").removesuffix("]").split())


def find(name: str, known: Iterable[str]) -> str | None:
    return next((own for own in known if own.casefold() == _bare(name).casefold()), None)
