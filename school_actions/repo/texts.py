"""The campus, roles and anchors: those that ship, under a repository's own from the policy commit."""

import difflib
import os
import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from school_actions.core import limits
from school_actions.core.config.section import Section
from school_actions.core.errors import InputError
from school_actions.core.text import decode, one_line
from school_actions.core.yaml_input import parse_yaml
from school_actions.host import places
from school_actions.repo.trees import SYMLINK, Trees

FOLDER = ".github/school"


def _phrases(value: Any) -> Any:
    """Split text at commas, semicolons and line breaks. A list stays as it is."""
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


def _suggestion(word: object, known: Iterable[str]) -> str:
    by_folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(str(word).casefold(), by_folded, 1)
    return f" Did you mean `{by_folded[near[0]]}`?" if near else ""


def _read_entries(data: bytes, name: str, key: str, model: type[E]) -> dict[str, E | None]:
    """Read `format: 1` and a mapping under `key`."""
    document = parse_yaml(data, name) or {}
    shape = f"Write `{key}:`, and under it `NAME: {{text: ...}}` for each."
    if not isinstance(document, dict):
        raise InputError(f"{name} is not a mapping. {shape}")
    if unknown := [word for word in document if word not in ("format", key)]:
        hint = _suggestion(unknown[0], ["format", key]) or f" {shape}"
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
        said = "unknown key." + _suggestion(fault["loc"][-1], keys)
    elif fault["loc"] in ((), ("text",)):
        said = "a sentence is needed here. Write `text: ...`, or remove the entry."
    return f"`{one_line('.'.join([entry, *map(str, fault['loc'])]))}`: {said}"


def _bare(name: str) -> str:
    return " ".join(name.strip().removeprefix("[").removesuffix("]").split())


def _find(name: str, known: Iterable[str]) -> str | None:
    return next((own for own in known if own.casefold() == _bare(name).casefold()), None)


class KnownAnchor(Anchor):
    own: bool = False  # the repository's


def anchor_line(name: str, anchor: Anchor) -> str:
    return f"[{name}] {' '.join(anchor.text.split())}"


class Texts:
    def __init__(self, trees: Trees, policy: str) -> None:
        self._trees, self._policy = trees, policy

    def campus(self) -> str:
        own = self._own(f"{FOLDER}/campus.md")
        data = places.shipped("config/campus.md").read_bytes() if own is None else own
        return decode(data, f"{FOLDER}/campus.md").strip()

    def anchors(self) -> dict[str, KnownAnchor]:
        return dict(self._anchors)

    def role(self, name: str) -> str:
        """Return the role's text, followed by its anchors."""
        lines = [f"- {anchor_line(each, self._anchors[each])}" for each in self.role_anchors(name)]
        return "\n\n".join(filter(None, [self.role_text(name), "\n".join(lines)]))

    def role_text(self, name: str) -> str:
        return self._role(name).text or ""

    def role_anchors(self, name: str) -> list[str]:
        """List the role's anchors, without any that the repository removed."""
        return [found for each in self._role(name).anchors or [] if (found := _find(each, self._anchors))]

    def _role(self, name: str) -> Role:
        if name not in self._roles:
            raise InputError(f"There is no role `{name}`.{_suggestion(name, self._roles)}")
        return self._roles[name]

    def _own(self, path: str) -> bytes | None:
        """Read the repository's file, or the one that it links to."""
        entries = self._trees.entries(self._policy)
        data = self._trees.head(self._policy, path, limits.CONFIG_BYTES)
        if data is None or entries[path].mode != SYMLINK:
            return data
        target = posixpath.normpath(posixpath.join(FOLDER, os.fsdecode(data)))
        if target not in entries or entries[target].mode == SYMLINK:
            raise InputError(f"{path} is a link to no file of the repository. Put the file itself there.")
        return self._trees.head(self._policy, target, limits.CONFIG_BYTES)

    def _read(self, key: str, model: type[E]) -> tuple[dict[str, E], dict[str, E | None], str]:
        """Return the shipped entries, the repository's, and the name of the repository's file."""
        name = f"config/{key}.yaml"
        shipped = {k: v for k, v in _read_entries(places.shipped(name).read_bytes(), name, key, model).items() if v}
        for name in (f"{FOLDER}/{key}.yaml", f"{FOLDER}/{key}.yml"):
            if (data := self._own(name)) is not None:
                return shipped, _read_entries(data, name, key, model), name
        return shipped, {}, name

    @cached_property
    def _anchors(self) -> dict[str, KnownAnchor]:
        shipped, own, file = self._read("anchors", Anchor)
        merged = {name: KnownAnchor(text=anchor.text, when=anchor.when) for name, anchor in shipped.items()}
        for name, anchor in own.items():
            name = _find(name, merged) or name
            if anchor is None:
                if name not in merged and (hint := _suggestion(name, shipped)):
                    raise InputError(f"{file}: there is no anchor `{one_line(name)}` to remove.{hint}")
                merged.pop(name, None)
                continue
            # With no `when`, a reworded anchor keeps its occasions and a new one fits every task.
            usual = merged[name].when if name in merged else ["*"]
            merged[name] = KnownAnchor(text=anchor.text, when=usual if anchor.when is None else anchor.when, own=True)
        return merged

    @cached_property
    def _roles(self) -> dict[str, Role]:
        merged, own, file = self._read("roles", Role)
        for name, role in own.items():
            if not (known := _find(name, merged)):
                raise InputError(f"{file}: there is no role `{one_line(name)}`.{_suggestion(name, merged)}")
            if role is None:
                continue
            if missing := [each for each in role.anchors or [] if not _find(each, self._anchors)]:
                hint = _suggestion(missing[0], self._anchors) or f" Add it to {FOLDER}/anchors.yaml."
                raise InputError(f"{file}: `roles.{name}` names the unknown anchor `{one_line(missing[0])}`.{hint}")
            merged[known] = merged[known].model_copy(update=role.model_dump(exclude_none=True))
        return merged
