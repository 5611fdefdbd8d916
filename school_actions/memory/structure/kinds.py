"""What a file is, as far as its path tells."""

import re
from collections.abc import Collection
from typing import Literal

from school_actions.languages.profile import module_of
from school_actions.languages.roles import role_of_path

Kind = Literal["source", "test", "example", "prose", "data", "borrowed", "opaque"]

# Each is searched for in the path in lower case, with a slash in front.
_OPAQUE = re.compile(
    r"\.(?:png|jpe?g|gif|ico|webp|svg|pdf|eps|afm|[ot]tf|woff2?|eot|mp[34]|wav|zip|t?gz|bz2|xz|jar|whl|so|dll|dylib|a|o"
    r"|exe|wasm|py[cd]|class|[mp]o|npy|npz|pkl|parquet|sqlite3?|db|bin|map|lock|sum|min\.js|min\.css)$"
    r"|/(?:package-lock\.json|pnpm-lock\.yaml)$"
)
_BORROWED = re.compile(
    r"/(?:node_modules|_?vendor(?:ed)?|third[_-]?party|extern(?:als?)?|dist|site-packages|generated"
    r"|[^/]*\.(?:dist|egg)-info)/|(?:_pb2\.py|\.pb\.go|[._]generated\.\w+)$"
)
_EXAMPLE = re.compile(r"/(?:examples?|samples?|demos?|bench(?:es|marks?)?|docs?|galleries|tutorials?)/")
_PROSE = re.compile(r"\.(?:md|mdx|markdown|rst|txt|adoc)$|/(?:readme|licen[cs]e|authors|changes|changelog|news)$")
_DATA = re.compile(r"\.(?:jsonl?|ya?ml|toml|ini|cfg|xml|[ct]sv|ipynb|snap|log|dat|pyi|d\.ts)$|/\.[^/]*$")


def kind_of(path: str, paths: Collection[str] = ()) -> Kind:
    """The classifier's role, and within code and docs the finer kinds that ranking needs."""
    lower = f"/{path.lower()}"
    if _OPAQUE.search(lower):
        return "opaque"
    if _BORROWED.search(lower):
        return "borrowed"
    if role_of_path(path, paths) in ("test", "support"):
        return "test"
    rules: dict[Kind, re.Pattern[str]] = {"prose": _PROSE, "data": _DATA, "example": _EXAMPLE}
    return next((kind for kind, rule in rules.items() if rule.search(lower)), "source")


def subject_of(test: str) -> str:
    """The module that a test file is named for."""
    return re.sub(r"^tests?_|[._-](?:tests?|spec)$|(?<=[a-z])Tests?$", "", module_of(test)[-1])
