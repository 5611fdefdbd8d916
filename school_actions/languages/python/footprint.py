"""Python's public names, as griffe reads them without running anything; its install scripts; its ways out."""

import logging
from pathlib import Path, PurePosixPath

from school_actions.core.text import lenient
from school_actions.languages.base import Edit
from school_actions.languages.footprint import Footprint
from school_actions.languages.python import syntax

_MODULES = (
    r"socket|ssl|ftplib|smtplib|requests|httpx|aiohttp|urllib3|websockets?|grpc|paramiko|urllib\.request|http\.client"
)
# A new value of a constant or a default is what many issues ask for, and the diff shows it plainly.
_UNREMARKABLE = ("ATTRIBUTE_CHANGED_VALUE", "PARAMETER_CHANGED_DEFAULT")


def _breaks(edits: list[Edit]) -> list[tuple[str, str]]:
    found = []
    for edit in edits:
        private = any(part.startswith("_") and part != "__init__.py" for part in PurePosixPath(edit.path).parts)
        if edit.old and not private and syntax.parse(edit.old) and syntax.parse(edit.new or b"pass"):
            found += [(edit.path, what) for what in _in_file(edit)]
    return found


def _in_file(edit: Edit) -> list[str]:
    import griffe

    logging.getLogger("griffe").setLevel(logging.CRITICAL)
    modules = []
    for data in (edit.old, edit.new):
        collection = griffe.ModulesCollection()
        name = "changed_module"
        module = collection[name] = griffe.visit(
            name, Path(edit.path), lenient(data or b""), modules_collection=collection
        )
        modules.append(module)
    found = []
    for breakage in griffe.find_breaking_changes(*modules):
        if breakage.kind.name not in _UNREMARKABLE:
            parameter = (
                getattr(breakage.old_value or breakage.new_value, "name", "")
                if "PARAMETER" in breakage.kind.name
                else ""
            )
            name = breakage.obj.path.partition(".")[2] + (f"({parameter})" if parameter else "")
            found.append(f"{name}: {breakage.kind.value.lower()}")
    return found


FOOTPRINT = Footprint(
    rf"(?<=\bimport )(?:{_MODULES})\b|(?<=\bfrom )(?:{_MODULES})\b|\burlopen\(",
    _breaks,
    lambda edit: PurePosixPath(edit.path).name in ("setup.py", "hatch_build.py") or edit.path.endswith(".pth"),
)
