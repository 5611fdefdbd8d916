"""What a file is, as far as its path tells."""

import posixpath
import re
from typing import Literal

from school_actions.languages.parsed.syntax import grammar_of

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
_TEST = re.compile(
    r"/(?:tests|__tests__|specs?|testdata|fixtures|e2e)/|^/test/|/(?:test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|[._-](?:test|spec)\.\w+$|/src/test/|/test/[^/]*\.(?!py)\w+$"
)
_EXAMPLE = re.compile(r"/(?:examples?|samples?|demos?|bench(?:es|marks?)?|docs?|galleries|tutorials?)/")
_PROSE = re.compile(r"\.(?:md|mdx|markdown|rst|txt|adoc)$|/(?:readme|licen[cs]e|authors|changes|changelog|news)$")
_DATA = re.compile(r"\.(?:jsonl?|ya?ml|toml|ini|cfg|xml|[ct]sv|ipynb|snap|log|dat|pyi|d\.ts)$|/\.[^/]*$")
_RULES: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("opaque", _OPAQUE), ("borrowed", _BORROWED), ("test", _TEST), ("prose", _PROSE), ("data", _DATA),
    ("example", _EXAMPLE),
)  # fmt: skip
_FOLDER_MODULES = ("__init__", "index", "mod")


def kind_of(path: str) -> Kind:
    lower = f"/{path.lower()}"
    return next((kind for kind, rule in _RULES if rule.search(lower)), "source")


def module_of(path: str) -> tuple[str, ...]:
    """`a/b.py`, `a/b/__init__.py`, `a/b/index.ts` and `a/b/mod.rs` are all the module (a, b)."""
    parts = posixpath.splitext(path)[0].split("/")
    return tuple(parts[:-1] if len(parts) > 1 and parts[-1] in _FOLDER_MODULES else parts)


def subject_of(test: str) -> str:
    """The module that a test file is named for."""
    return re.sub(r"^tests?_|[._-](?:tests?|spec)$|(?<=[a-z])Tests?$", "", module_of(test)[-1])


def holds_tests(path: str) -> bool:
    """As against a helper or a fixture beside the tests. Python's and Go's runners go by the name."""
    named = subject_of(path) != module_of(path)[-1] or module_of(path)[-1] in ("test", "tests")
    return kind_of(path) == "test" and (named or grammar_of(path) not in ("python", "go", None))
