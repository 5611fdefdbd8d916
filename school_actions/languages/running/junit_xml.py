"""Parsing JUnit XML that untrusted code wrote."""

import contextlib
import re
from xml.etree import ElementTree
from xml.parsers import expat

from school_actions.core.text import lenient
from school_actions.languages.running.base import MESSAGE_CHARACTERS, Result, Status

_STATUS: dict[str, Status] = {"failure": "failed", "error": "error", "skipped": "skipped"}
_RETRIED = ("flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun")
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9a-fA-F]{1,8})|(\d{1,9}));")


def parse(data: bytes) -> ElementTree.Element:
    """Return the report's root. Raises ValueError."""

    def refuse(*_: object) -> None:
        raise ValueError("it declares an entity")

    def allowed(reference: re.Match[str]) -> str:
        code = int(reference[1], 16) if reference[1] else int(reference[2])
        return reference[0] if code < 0x110000 and not _FORBIDDEN.match(chr(code)) else ""

    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    # Runners copy whatever tests print into a report, which XML does not allow.
    text = _REFERENCE.sub(allowed, _FORBIDDEN.sub("", re.sub(r"^\s*<\?xml.*?\?>", "", lenient(data))))
    try:
        parser.Parse(text, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(str(error)) from error
    return builder.close()


def result_of(case: ElementTree.Element, path: str | None) -> Result:
    seconds = 0.0
    with contextlib.suppress(ValueError):
        seconds = min(max(0.0, float(case.get("time", "0"))), 1e6)
    for tag, status in _STATUS.items():
        if (note := case.find(tag)) is not None:
            message = f"{note.get('message', '')}\n{note.text or ''}".strip()
            # pytest's way to report a file that it could not load.
            whole = path is not None and note.get("message") == "collection failure"
            return Result(status, path, message[:MESSAGE_CHARACTERS], seconds, whole=whole)
    if case.get("status") in ("notrun", "disabled", "skipped"):
        return Result("skipped", path, "", seconds)
    return Result("passed", path, "", seconds, retried=any(child.tag in _RETRIED for child in case))
