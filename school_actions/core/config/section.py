"""What every section of the config has in common."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

_COMMA = re.compile(r",(?![^{}]*\})")  # not inside the braces of a pattern
_HOST = re.compile(r"(\*\.)?[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:(?P<port>\d{1,5}))?")
_CURLY = "\u201c\u201d\u2018\u2019"


class Section(BaseModel):
    """Unknown keys are errors. A field's docstring becomes its description in the schema and the manual."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True, allow_inf_nan=False
    )


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _split(items: list[str]) -> list[str]:
    """Split `a, b` typed without brackets, or in curly quotes. `Doe, J <address>` is one item."""
    parts = (part for item in items for part in ([item] if "<" in item else _COMMA.split(item)))
    return [bare for part in parts if (bare := part.strip().strip(_CURLY))]


def _widened(items: list[str]) -> list[str]:
    return list(dict.fromkeys([*items, *_split(items)]))


def _hosts(hosts: list[str]) -> list[str]:
    tidy = [host.strip().lower() for host in hosts]
    if bad := [host for host in tidy if not (found := _HOST.fullmatch(host)) or int(found["port"] or 0) > 65535]:
        raise ValueError(f"{bad[0]!r} is not a host name. Write it like docs.example.org, with no scheme or path")
    return tidy


Strings = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
Names = Annotated[Strings, AfterValidator(_split)]  # in which a comma separates
HostNames = Annotated[Names, AfterValidator(_hosts)]
Guards = Annotated[Strings, AfterValidator(_widened)]  # which may hold one, so both readings count
