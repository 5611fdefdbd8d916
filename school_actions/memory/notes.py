"""Lessons as Markdown notes: how they are worded, and how they are read after a person has been at them."""

import re
from datetime import UTC
from typing import Any

import yaml

from school_actions.core import limits
from school_actions.core.errors import InputError
from school_actions.core.files import Files
from school_actions.core.records.base import FORMAT
from school_actions.core.records.memory import Lesson, Register, Sighting, Trace
from school_actions.core.text import code, decode, one_line
from school_actions.core.yaml_input import parse_yaml
from school_actions.memory import store

NOTE_BYTES = 256 * limits.KIB
_EVIDENCE = "## Evidence"
_EVIDENCE_LINE = re.compile(r"[-*] (\d{4}-\d\d-\d\d, .*attempt \d+ of .*)")
_FRONT = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


def path_of(trace: Trace) -> str:
    """The same kind of fact about the same files always lands in the same note."""
    key = [trace.subject] if trace.kind == "flaky" else [trace.subject, *trace.files]
    name = store.slug(" ".join([trace.kind, *(part.rpartition("/")[2] for part in key)]))
    return f"{store.LESSONS}/{name}-{store.digest(repr([trace.kind, key]))[:6]}.md"


def _listed(names: list[str], most: int = 3) -> str:
    return ", ".join(map(code, list(dict.fromkeys(names))[:most]))


def wording(trace: Trace) -> tuple[str, str]:
    """The title and the text. Outside text is kept in code spans, so that it stays text on GitHub."""
    where = _listed(trace.files) or "new files"
    newest = trace.sightings[0]
    tests = _listed([test for sighting in trace.sightings for test in sighting.tests])
    match trace.kind:
        case "worked":
            title = f"What worked in {where}"
            fixes = {each.title: each for each in reversed(trace.sightings[:3])}
            lines = [
                f"{code(each.title)} was fixed in {where}, proved by {_listed(each.tests, 2) or 'the gate'}."
                for each in reversed(fixes.values())
            ]
            lines += [f"The tests ran with {code(each.detail)}." for each in trace.sightings if each.detail][:1]
        case "broke":
            title = f"Changing {where} broke old tests"
            lines = [f"A change to {where} broke {tests}. Run those tests before finishing."]
        case "refused":
            title = f"The gate did not accept a change to {where}"
            lines = [f"The gate did not accept a change to {where}, for the reason {code(trace.subject)}."]
            lines += [f"Its remedy: {code(newest.detail, 240)}"] * bool(newest.detail)
        case "slipped":
            title = f"A fault in {where} got past the tests"
            lines = [
                f"A judge vetoed a change to {where} that the tests let through "
                f"({'shown by a test' if each.demonstrated else 'not shown by a test'}): {code(each.detail, 240)}"
                for each in list({each.detail: each for each in trace.sightings}.values())[:2]
            ]
        case "corrected":
            title = f"What reviewers corrected in {where}"
            said = list(dict.fromkeys(each.detail for each in trace.sightings))[:3]
            lines = [f"A reviewer corrected a change to {where}: {code(words, 400)}" for words in said]
        case "flaky":
            title = "Flaky tests" + (f" in {code(trace.subject)}" if trace.subject else "")
            lines = [f"{tests} both passed and failed on the same code, so one result proves nothing."]
    lines += [f"In a model's words: {code(each.wording, 300)}" for each in trace.sightings if each.wording][:1]
    return title, "\n".join(lines)


def _evidence(sighting: Sighting) -> str:
    when = [f"{sighting.at.astimezone(UTC):%Y-%m-%d}", *filter(None, [one_line(sighting.cycle, 60)])]
    what = f"attempt {sighting.attempt} of {code(sighting.task)} ({code(sighting.title)})"
    return f"- {', '.join(when)}, {what} was {sighting.outcome}"


def write(trace: Trace) -> str:
    title, text = wording(trace)
    facts = {"format": FORMAT, "kind": trace.kind, "files": trace.files, "cycle": trace.sightings[0].cycle}
    front = yaml.safe_dump(facts | {"seen": trace.seen, "tags": [f"school/{trace.kind}"]}, sort_keys=False)
    return f"---\n{front}---\n# {title}\n\n{text}\n\n{_EVIDENCE}\n\n" + "".join(
        f"{_evidence(sighting)}\n" for sighting in trace.sightings
    )


def split_front(text: str) -> tuple[str, str]:
    """A note's front matter, and the rest."""
    found = _FRONT.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def read_all(state: Files, register: Register) -> tuple[list[Lesson], list[store.UnreadableNote]]:
    found, broken = [], []
    for path in state.names(store.LESSONS):
        if path.lower().endswith(".md") and "/." not in path:  # not .obsidian/ or .trash/
            read = _read(path, state.read(path) or b"", register.lessons.get(path))
            if isinstance(read, store.UnreadableNote):
                broken.append(read)
            elif read.text:
                found.append(read)
    return found, broken


def _read(path: str, data: bytes, trace: Trace | None) -> Lesson | store.UnreadableNote:
    if len(data) > NOTE_BYTES:
        return store.UnreadableNote(path, f"is larger than {NOTE_BYTES // limits.KIB} KiB")
    try:
        head, body = split_front(decode(data, "it"))
        front = parse_yaml(head.encode(), "its front matter") or {}
    except InputError as error:
        return store.UnreadableNote(path, f"is unreadable ({one_line(str(error), 140).rstrip('.')})")
    if not isinstance(front, dict):  # two rules round some prose
        front, body = {}, head + body
    if (version := str(front.get("format", FORMAT))).isdecimal() and version.lstrip("0") not in ("", str(FORMAT)):
        return store.UnreadableNote(path, store.NEWER)
    rows = body.strip().splitlines()
    heading = rows.pop(0)[2:] if len(rows) > 1 and rows[0].startswith("# ") else path.rpartition("/")[2][:-3]
    # A person's words count wherever they stand, below the evidence too.
    own = [row for row in rows if row.strip() not in ("", _EVIDENCE) and not _EVIDENCE_LINE.fullmatch(row)]
    return Lesson(
        path=path,
        title=heading.strip(),
        text="\n".join(own),
        kind=str(front.get("kind") or (trace.kind if trace else "note")),
        files=_strings(front.get("files")) or (trace.files if trace else []),
        touched=trace.touched if trace else [],
        evidence=[line[1] for row in rows if (line := _EVIDENCE_LINE.fullmatch(row))],
        cycle=str(front.get("cycle") or ""),
        seen=trace.seen if trace else 0,
        personal=trace is None or trace.digest != store.digest(data),
    )


def _strings(value: Any) -> list[str]:
    listed = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [each.strip() for each in listed if isinstance(each, str) and each.strip()]
