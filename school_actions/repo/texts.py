"""The campus, roles and anchors: those that ship, under a repository's own from the policy commit."""

import os
import posixpath
from functools import cached_property

from school_actions.core import limits
from school_actions.core.errors import InputError
from school_actions.core.text import decode, one_line
from school_actions.host import places
from school_actions.repo.text_entries import Anchor, E, Role, find, read_entries, suggestion
from school_actions.repo.trees import SYMLINK, Trees

FOLDER = ".github/school"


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
        """The role's text, followed by its anchors."""
        lines = [f"- {anchor_line(each, self._anchors[each])}" for each in self.role_anchors(name)]
        return "\n\n".join(filter(None, [self.role_text(name), "\n".join(lines)]))

    def role_text(self, name: str) -> str:
        return self._role(name).text or ""

    def role_anchors(self, name: str) -> list[str]:
        """An anchor that the repository removed is left out."""
        return [found for each in self._role(name).anchors or [] if (found := find(each, self._anchors))]

    def _role(self, name: str) -> Role:
        if name not in self._roles:
            raise InputError(f"There is no role `{name}`.{suggestion(name, self._roles)}")
        return self._roles[name]

    def _own(self, path: str) -> bytes | None:
        """The repository's file, or the one that it links to."""
        entries = self._trees.entries(self._policy)
        data = self._trees.head(self._policy, path, limits.CONFIG_BYTES)
        if data is None or entries[path].mode != SYMLINK:
            return data
        target = posixpath.normpath(posixpath.join(FOLDER, os.fsdecode(data)))
        if target not in entries or entries[target].mode == SYMLINK:
            raise InputError(f"{path} is a link to no file of the repository. Put the file itself there.")
        return self._trees.head(self._policy, target, limits.CONFIG_BYTES)

    def _read(self, key: str, model: type[E]) -> tuple[dict[str, E], dict[str, E | None], str]:
        """The shipped entries, the repository's, and the name of the repository's file."""
        name = f"config/{key}.yaml"
        shipped = {k: v for k, v in read_entries(places.shipped(name).read_bytes(), name, key, model).items() if v}
        for name in (f"{FOLDER}/{key}.yaml", f"{FOLDER}/{key}.yml"):
            if (data := self._own(name)) is not None:
                return shipped, read_entries(data, name, key, model), name
        return shipped, {}, name

    @cached_property
    def _anchors(self) -> dict[str, KnownAnchor]:
        shipped, own, file = self._read("anchors", Anchor)
        merged = {name: KnownAnchor(text=anchor.text, when=anchor.when) for name, anchor in shipped.items()}
        for name, anchor in own.items():
            name = find(name, merged) or name
            if anchor is None:
                if name not in merged and (hint := suggestion(name, shipped)):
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
            if not (known := find(name, merged)):
                raise InputError(f"{file}: there is no role `{one_line(name)}`.{suggestion(name, merged)}")
            if role is None:
                continue
            if missing := [each for each in role.anchors or [] if not find(each, self._anchors)]:
                hint = suggestion(missing[0], self._anchors) or f" Add it to {FOLDER}/anchors.yaml."
                raise InputError(f"{file}: `roles.{name}` names the unknown anchor `{one_line(missing[0])}`.{hint}")
            merged[known] = merged[known].model_copy(update=role.model_dump(exclude_none=True))
        return merged
