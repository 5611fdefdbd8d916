"""Which tests a change to a test file can reach."""

import re

from school_actions.languages.base import Edit, is_unread
from school_actions.languages.parsed import syntax

_TEST = re.compile(r"func ((?:Test(?!Main\()|Example|Fuzz)\w*)\(")
_INERT = re.compile(r"""(?:[A-Za-z]\w* )?"[^"]*"$|//(?!go:| *\+build)|/\*""")  # a plain import, or a comment
_GROUPS = ("source_file", "import_declaration", "import_spec_list")


def changed_tests(edit: Edit) -> frozenset[str] | None:
    """Return the tests that are new or edited, unless something else changed that the package's others could feel."""
    if not edit.path.endswith("_test.go") or is_unread(edit.old, edit.new):
        return None
    old, new = (_declarations(edit.path, data or b"") for data in (edit.old, edit.new))
    if edit.old is not None and not all(_TEST.match(text) or _INERT.match(text) for text in old ^ new):
        return None
    return frozenset(test[1] for text in new - old if (test := _TEST.match(text))) or None


def _declarations(path: str, data: bytes) -> set[str]:
    nodes = syntax.walk(syntax.parse(path, data), lambda node: node.type in _GROUPS)
    return {syntax.text(node) for node in nodes if node.is_named and node.type not in _GROUPS}
