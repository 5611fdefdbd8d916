"""Writing the site: one page that reads without scripts, and details that it loads a file at a time."""

import hashlib
import re
from datetime import UTC, datetime
from pathlib import Path

import jinja2
from markupsafe import Markup, escape
from pydantic_core import to_json

from school_actions.board.page import STATES, Page
from school_actions.board.timeline import Timelines
from school_actions.core.roles import ROLES
from school_actions.core.text import count, dollars, printable

_HERE = Path(__file__).parent
DETAILS = "board-details"
_TASKS_PER_FILE = 50
_OURS = re.compile(r"[0-9a-f]{16}\.js")


def write(page: Page, folder: Path) -> Path:
    """Write the site and return its index.html. Other files stay, except the details of an earlier board."""
    (folder / DETAILS).mkdir(parents=True, exist_ok=True)
    for stale in (folder / DETAILS).iterdir():  # or a public board would carry the text of a private one
        if _OURS.fullmatch(stale.name):
            stale.unlink()
    files = _write_details(page, folder / DETAILS)
    for asset in (_HERE / "assets").iterdir():
        (folder / asset.name).write_bytes(asset.read_bytes())
    index = folder / "index.html"
    index.write_text(printable(_render(page, files)), encoding="utf-8")
    return index


def _write_details(page: Page, folder: Path) -> dict[str, str]:
    """Write the timelines, as scripts since a page on disk may not fetch. Returns each task's file."""
    timelines, files = Timelines(page.facts, page.visibility), {}
    for start in range(0, len(page.lines), _TASKS_PER_FILE):
        data = {line.key: timelines.of(line) for line in page.lines[start : start + _TASKS_PER_FILE]}
        script = b"schoolBoard.receive(%s);\n" % to_json(data).replace(b"<", rb"\u003c")
        name = hashlib.sha256(script).hexdigest()[:16]  # so that no cache pairs it with another build's page
        (folder / f"{name}.js").write_bytes(script)
        files.update(dict.fromkeys(data, name))
    return files


def _render(page: Page, files: dict[str, str]) -> str:
    engine = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    engine.filters.update(dollars=dollars, plural=count, time=_time, commands=_commands, percent=_percent)
    return engine.get_template("index.html").render(
        page=page, facts=page.facts, public=page.visibility.public, files=files, states=STATES, roles=ROLES
    )


def _time(at: datetime) -> Markup:
    stamp = at.astimezone(UTC).isoformat(timespec="seconds")
    return Markup(f'<time datetime="{stamp}">{stamp[:10]} {stamp[11:16]} UTC</time>')


def _commands(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.0%}"
