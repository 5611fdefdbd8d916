"""The files and commands of the Actions runner. Whatever text goes through here stays text."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from school_actions.core import limits
from school_actions.core.text import clip, printable

Level = Literal["error", "warning", "notice"]
_ANNOTATION_CHARACTERS = 4000
_SUMMARY_BYTES = 1000 * limits.KIB  # the runner drops a step's whole summary past 1 MiB
_CUT = b"\n\n(The rest does not fit in a job summary.)\n"


def in_actions(environ: Mapping[str, str]) -> bool:
    return environ.get("GITHUB_ACTIONS") == "true"


def in_act(environ: Mapping[str, str]) -> bool:
    return environ.get("ACT") == "true"


def annotate(
    level: Level, message: str, path: str | None = None, line: int | None = None, title: str | None = None
) -> str:
    """The line to print for an annotation."""
    given = {"file": path, "line": str(line) if path and line else None, "title": title}
    properties = ",".join(f"{key}={_property(value)}" for key, value in given.items() if value)
    return f"::{level}{' ' if properties else ''}{properties}::{_data(clip(message, _ANNOTATION_CHARACTERS))}"


def mask(secret: str) -> str:
    """The line to print so that the runner hides a value in the log."""
    return f"::add-mask::{_data(secret)}"


def set_outputs(environ: Mapping[str, str], outputs: Mapping[str, object]) -> None:
    """None is written as nothing, and booleans as the words that expressions compare with."""
    if not (file := environ.get("GITHUB_OUTPUT")):
        return
    with Path(file).open("a", encoding="utf-8", errors="replace", newline="") as handle:
        for name, value in outputs.items():
            text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
            end = f"school-{secrets.token_hex(16)}"
            handle.write(f"{name}<<{end}\n{text}\n{end}\n")


def add_summary(environ: Mapping[str, str], markdown: str) -> None:
    if not (file := environ.get("GITHUB_STEP_SUMMARY")):
        return
    with Path(file).open("ab") as handle:
        data, room = f"{markdown.rstrip()}\n\n".encode(errors="replace"), _SUMMARY_BYTES - handle.tell()
        if len(data) <= room:
            handle.write(data)
        elif room > 0:
            handle.write(data[:room].decode(errors="ignore").encode() + _CUT)


def run_url(environ: Mapping[str, str]) -> str | None:
    parts = [environ.get(name) for name in ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID")]
    return "{}/{}/actions/runs/{}".format(*parts) if all(parts) else None


def _data(text: str) -> str:
    return printable(text).replace("##[", "## [").replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
