"""The parts of a repository's AGENTS.md, CONTRIBUTING, glossary or vault that bear on an issue."""

import logging
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from school_actions.core import globs, limits
from school_actions.core.config.memory import Memory
from school_actions.core.errors import InputError
from school_actions.core.records.memory import Item
from school_actions.core.text import clip, decode
from school_actions.memory import words
from school_actions.memory.hidden_paths import HiddenPaths
from school_actions.memory.notes import split_front
from school_actions.memory.query import Query
from school_actions.repo.trees import EXECUTABLE, FILE, Entry, Trees

Genre = Literal["agents", "contributing", "glossary", "note"]
GUIDE_BYTES = 512 * limits.KIB
_ALL_BYTES = 8 * limits.MIB
_PART = 900
_MOST = 6
_CHARACTERS_A_TERM = 14
_AGENTS = re.compile(r"(?:agents?|claude|gemini|copilot-instructions)\.md|\.cursorrules")
_GENRES: tuple[tuple[Genre, re.Pattern[str]], ...] = (
    ("contributing", re.compile(r"(?:contributing|conventions)(?:\.(?:md|rst|txt))?")),
    ("glossary", re.compile(r"(?:glossary|context|terminology)\.(?:md|rst|txt)")),
)
_SHARED_FOLDERS = ("", ".github", ".claude", "docs", "doc")
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_UNDERLINE = re.compile(r"([=~^-])\1{2,}\s*")
_ENTRY = re.compile(r"[-*+] |\||\*\*|\d+\. ")
_ALWAYS = re.compile(r"(?i)\b(?:test(?:s|ing)?|style|conventions?|rules|lint\w*|important|never|always)\b")


@dataclass(frozen=True)
class _Part:
    path: str
    line: int
    genre: Genre
    heading: str
    text: str


def gather(trees: Trees, settings: Memory, query: Query, likely: Sequence[str], whole: Sequence[str]) -> list[Item]:
    """The relevant parts of the guides that the brief does not have `whole`. No candidate's are read."""
    hidden_paths = HiddenPaths(query.hidden)
    entries = trees.entries(query.policy)
    given = {entries[path].oid for path in whole}
    found = {
        path: genre
        for path, genre in _guides(entries, settings, likely)
        if not hidden_paths.covers(path) and entries[path].oid not in given
    }
    parts: dict[str, _Part] = {}  # by text: CLAUDE.md is often a copy of AGENTS.md
    for (path, genre), data in zip(found.items(), trees.blobs(entries[path].oid for path in found), strict=True):
        try:
            text = decode(data, path)
        except InputError as error:
            logging.getLogger(__name__).warning("A guide was left out. %s", error)
            continue
        for part in _parts(path, genre, text, hidden_paths):
            parts.setdefault(part.text, part)
    return _relevant(list(parts.values()), query, likely)


def for_agents(entries: Mapping[str, Entry], likely: Sequence[str]) -> list[str]:
    """The guides for agents that speak for the likely files, outermost first."""
    folders = _folders_that_apply(likely)
    found = [path for path in entries if _AGENTS.fullmatch(posixpath.basename(path).lower())]
    return sorted((path for path in found if posixpath.dirname(path).lower() in folders), key=lambda p: p.count("/"))


def _folders_that_apply(likely: Sequence[str]) -> set[str]:
    above = {path.lower().rsplit("/", up)[0] for path in likely for up in range(1, path.count("/") + 1)}
    return above.union(_SHARED_FOLDERS)


def _guides(entries: Mapping[str, Entry], settings: Memory, likely: Sequence[str]) -> Iterator[tuple[str, Genre]]:
    vaults = tuple({path.partition(".obsidian/")[0] for path in entries if "/.obsidian/" in f"/{path}"})
    folders = _folders_that_apply(likely)
    room = _ALL_BYTES
    for path in sorted(entries, key=lambda path: path.count("/")):
        folder, name = posixpath.split(path.lower())
        genre = next((genre for genre, pattern in _GENRES if pattern.fullmatch(name)), None)
        if _AGENTS.fullmatch(name):
            genre = "agents"
        if genre != "glossary" and folder not in folders:  # a guide in a folder speaks for that folder
            genre = None
        if not genre and name.endswith(".md") and "/.trash/" not in f"/{path}":
            genre = "note" if path.startswith(vaults) or globs.matches(path, settings.vault) else None
        entry = entries[path]
        if genre and entry.mode in (FILE, EXECUTABLE) and entry.size <= min(room, GUIDE_BYTES):
            room -= entry.size
            yield path, genre


def _parts(path: str, genre: Genre, text: str, hidden_paths: HiddenPaths) -> Iterator[_Part]:
    """Sections, cut between paragraphs or list items where they are long. A glossary is cut at every entry."""
    body = split_front(text)[1]
    rows = body.split("\n")
    first = text.count("\n") - body.count("\n") + 1
    heading = posixpath.splitext(posixpath.basename(path))[0] if genre == "note" else ""
    named, start, size, fenced = heading, 0, 0, False
    held: list[str] = []
    for at, row in enumerate([*rows, "# end"]):
        fenced = (fenced ^ row.lstrip().startswith(("```", "~~~"))) and at < len(rows)
        marked = _HEADING.match(row)
        underlined = row.strip() and at + 1 < len(rows) and _UNDERLINE.fullmatch(rows[at + 1])
        title = "" if fenced or row.lstrip().startswith("`" * 3) else marked[1] if marked else row * bool(underlined)
        joint = not fenced and (not row.strip() or _ENTRY.match(row))
        if title or (joint and size > (0 if genre == "glossary" else _PART / 2)):
            if content := "\n".join(held).strip():
                yield _Part(path, first + start, genre, heading, clip(content, 2 * _PART))
            held, start, size = [], at, 0
        if title:
            heading = f"{named}: {title.strip()}" if named and named.lower() != title.strip().lower() else title.strip()
        elif (fenced or not _UNDERLINE.fullmatch(row)) and not hidden_paths.mentioned(row):
            held.append(row)
            size += len(row)


def _relevant(parts: list[_Part], query: Query, likely: Sequence[str]) -> list[Item]:
    title = set(words.terms(query.issue.title))
    wanted = title | set(words.terms(clip(query.issue.body, 8000)))
    tally = words.TermCounter(wanted)
    bags = [set(tally.count(words.split(words.encode(f"{part.heading} {part.text}")))) for part in parts]
    holders = Counter(term for bag in bags for term in bag)
    scored = []
    for part, bag in zip(parts, bags, strict=True):
        telling = {term for term in bag if holders[term] <= max(2, len(parts) / 5)}
        subject = set(words.terms(part.heading))
        if part.genre == "glossary":
            term = re.split(r"[:|\n\u2013\u2014]| - |\*\* ", part.text.lstrip("-*+| "), maxsplit=1)[0]
            defined = [each for each in (subject, set(words.terms(term))) if each and each <= wanted]
            score, why = (3.0 + bool(defined and defined[0] & title)) * bool(defined), "it defines a term in the issue"
        else:
            # By chance a long part shares words with a long issue, so the body counts by proportion.
            overlap = 8 * len(telling) / max(8, (len(part.text) / _CHARACTERS_A_TERM * len(wanted)) ** 0.5)
            score, why = len(telling & title) + len(subject & title) + overlap, "it shares rare words with the issue"
        if about := next((path for path in likely if path in part.text), None):
            score, why = score + 3, f"it is about {about}"
        if part.genre in ("agents", "contributing") and score < 3 and _ALWAYS.search(part.heading):
            score, why = 2.5 + 0.4 * (part.genre == "agents"), "it says how changes are made here"
        if score >= 2.5:
            text = f"{part.heading}\n{part.text}".strip()
            scored.append((score, Item(source=f"{part.path}:{part.line}", text=text, why=why, kind="guide")))
    scored.sort(key=lambda each: -each[0])
    return [item for _, item in scored[:_MOST]]
