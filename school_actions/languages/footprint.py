"""What a change's footprint needs to know of a language. Each folder's `footprint.py` has one, as `FOOTPRINT`."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from school_actions.languages.base import Edit
from school_actions.languages.profile import Profile

Names = Mapping[str, str]  # each public name, with what a caller depends on


@dataclass(frozen=True)
class Footprint:
    network: str  # a regex for what reaches the network, as the source spells it
    breaks: Callable[[list[Edit]], list[tuple[str, str]]]  # by path: how the edits break a public name
    installs: Callable[[Edit], bool] = lambda edit: False  # whether it changes what runs when the project is installed


def footprint_of(profile: Profile) -> Footprint:
    footprint: Footprint = importlib.import_module(f"{__package__}.{profile.name}.footprint").FOOTPRINT
    return footprint


def comparing(public: Callable[[str, bytes], Names]) -> Callable[[list[Edit]], list[tuple[str, str]]]:
    """Return a `breaks` that compares each file's public names. One that only moved to another file is no loss."""

    def breaks(edits: list[Edit]) -> list[tuple[str, str]]:
        sides = [(edit.path, public(edit.path, edit.old or b""), public(edit.path, edit.new or b"")) for edit in edits]
        arrived = {name for _, old, new in sides for name in new if name not in old}
        found = []
        for path, old, new in sides:
            for name, form in old.items():
                if name not in new and name not in arrived:
                    found.append((path, f"{name} was removed"))
                elif new.get(name, form) != form:
                    found.append((path, f"{name} has another signature"))
        return found

    return breaks
