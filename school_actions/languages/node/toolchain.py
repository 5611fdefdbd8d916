"""Which Node a project asks for, and where machines keep theirs."""

import re
from collections.abc import Mapping
from pathlib import Path

from packaging.specifiers import SpecifierSet

from school_actions.core.text import one_line
from school_actions.repo.source import Source, dig
from school_actions.workspace.toolchains import pin_files
from school_actions.workspace.toolchains.installed import ask
from school_actions.workspace.toolchains.model import Pin, Range, Tool, dotted, version_in

_LONG_TERM = 24  # stands for `lts/*` and the other names that move
_MOVING = re.compile(r"lts(?:/\*|/latest)?|node|stable|latest|current")
_COMPARATOR = re.compile(r"(\^|~>?|[<>]=?|=)?\s*v?(\d[\w.*+-]*|[xX*])")


def _read(text: str) -> tuple[int, ...]:
    if _MOVING.fullmatch(text):
        return (_LONG_TERM,)
    if named := re.fullmatch(r"lts/([a-z])[a-z]+", text.lower()):  # named by the alphabet: Argon is 4, Boron 6
        return (4 + 2 * (ord(named[1]) - ord("a")),)
    return version_in(text)


def _pin(source: Source) -> Pin | None:
    found = pin_files.named(source, (".nvmrc", ".node-version"), "nodejs|node")
    if found is None:
        volta = dig(source.json("package.json"), "volta", "node")
        return pin_files.numbered(source.from_root("package.json"), one_line(str(volta), 60)) if volta else None
    origin, word = found
    if _MOVING.fullmatch(word) or word.lower().startswith("lts/"):
        return Pin(origin, word, _read(word), binding=not _MOVING.fullmatch(word) and bool(_read(word)))
    return pin_files.numbered(origin, word)


def _range(source: Source) -> Range | None:
    text = dig(source.json("package.json"), "engines", "node")
    if not isinstance(text, str):
        return None
    alternatives = []
    for part in text[:200].split("||"):
        clauses = []
        for operator, number in _COMPARATOR.findall(re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", part)):
            clauses += _clauses(operator, version_in(number))
        alternatives.append(SpecifierSet(",".join(clauses)))
    return Range(source.from_root("package.json"), one_line(text, 60), alternatives)


def _clauses(operator: str, version: tuple[int, ...]) -> list[str]:
    """Translate one of npm's comparators, in which a missing number means any."""
    if not version:
        return []
    kept = {"^": 1, "~": 2, "~>": 2}.get(operator, 3)
    *start, last = version[:kept]
    low, beyond = dotted(version), dotted((*start, last + 1))
    bounds = {">=": [f">={low}"], ">": [f">={beyond}"], "<": [f"<{low}"], "<=": [f"<{beyond}"]}
    return bounds.get(operator, [f">={low}", f"<{beyond}"])


def _default(environ: Mapping[str, str]) -> Path | None:
    said = ask(environ, "node", "-p", "process.execPath")
    return Path(said) if said else None


NODE = Tool(
    title="Node",
    package="nodejs",
    ask=("node", "--version"),
    default=_default,
    others=(
        "$RUNNER_TOOL_CACHE/node/*/*/bin/node",
        "$NVM_DIR/versions/node/*/bin/node",
        "~/.nvm/versions/node/*/bin/node",
        "~/.volta/tools/image/node/*/bin/node",
        "~/.local/share/fnm/node-versions/*/installation/bin/node",
        "~/.local/share/mise/installs/node/*/bin/node",
        "~/.asdf/installs/nodejs/*/bin/node",
    ),
    parts=("bin", "include", "lib/node_modules"),
    usual=(_LONG_TERM,),
    pin=_pin,
    range=_range,
    ci_input="node-version",
    read=_read,
)


def tools(source: Source) -> list[Tool]:
    return [NODE]
