"""Which lines a change touches, and which tests could run them."""

import pytest

from school_actions.gate.lines import changed_lines, ranges
from school_actions.gate.reach import Reach
from school_actions.languages.base import Edit
from school_actions.languages.registry import load
from tests.support.repos import make_context, tree_with

MONEY = """\
def split(cents):
    return cents // 2


def show(cents):
    return str(cents)


class Bill:
    def __str__(self):
        return show(1)


@app.route("/")
def page():
    return Bill()
"""


@pytest.mark.parametrize(
    ("test", "reaches"),
    [
        ("def test_x():\n    show(1)", True),
        ("def test_x():\n    str(Bill())", True),
        ("from money import show as display\n\ndef test_x():\n    display(1)", True),
        ("def test_x(client):\n    client.get('/')", True),
        ("def test_x():\n    subprocess.run(['money'])", True),
        ("def setup_module():\n    show(1)\n\ndef test_x():\n    pass", True),
        ("from money import show, split\n\ndef test_x():\n    split(1)", False),
        ("def test_x_too():\n    show(1)\n\ndef test_x():\n    assert 1 == 2", False),
    ],
)
def test_a_python_test_reaches_a_line_through_names(test, reaches):
    texts = {"money.py": MONEY, "conftest.py": "@pytest.fixture\ndef client():\n    return app", "test_m.py": test}
    assert Reach(texts, {"money.py": {6}}).could_run("test_m.py::test_x[1]", "test_m.py") is reaches


@pytest.mark.parametrize(
    ("texts", "test"),
    [
        ({"index.js": "module.exports = () => {\n  go();\n};", "t.js": "const f = require('..');\nit('a', f);"}, "a"),
        ({"m.js": "export default function () {\n  go();\n}", "t.js": "import f from './m.js';\nit('a', f);"}, "a"),
        ({"m.go": "func (b Bill) String() {\n\tgo()\n}", "t.go": "func TestA(t T) {\n\tPrint(Bill{})\n}"}, "TestA/x"),
        ({"m.rs": "impl Display for Bill {\n    fn fmt() {}\n}", "t.rs": "fn a() {\n    print!(Bill);\n}"}, "a"),
    ],
)
def test_other_languages_reach_through_modules_and_types(texts, test):
    code, tests = texts
    assert Reach(texts, {code: {2}}).could_run(f"{tests}::{test}", tests)
    assert not Reach(texts | {tests: "other();"}, {code: {2}}).could_run(f"{tests}::{test}", tests)


def test_changed_lines_leave_out_comments_and_put_removed_code_on_its_neighbours(tmp_path):
    old = "def f(x):\n    y = x\n    if not x:\n        raise ValueError\n    return y\n\n\ndef g():\n    return 1\n"
    new = "def f(x):\n    y = x\n    return y\n\n\ndef g():\n    # two\n\n    return 2\n"
    ctx = make_context(tmp_path, {"a[1].py": old})
    assert ranges(changed_lines(ctx.trees, ctx.base, tree_with(ctx, {"a[1].py": new}), "a[1].py")) == "2-3,9"


@pytest.mark.parametrize(
    ("language", "path", "old", "new", "cosmetic"),
    [
        ("python", "a.py", "def f(x):\n    return x", 'def f(x: int) -> int:\n    "Doc."\n    return (x)  # so', True),
        ("python", "a.py", "@command\ndef f(x): pass", "@command\ndef f(x: int): pass", False),
        ("python", "a.py", "class A:\n    x: int", "class A:\n    x: str", False),
        ("python", "a.py", "x = 'a'", "x = 'b'", False),
        ("node", "a.ts", "function f(x) { return x; }", "// so\nfunction f(x: number) {\n  return x;\n}", True),
        ("node", "a.js", "f(`a ${b}`);", "f(`a  ${b}`);", False),
        ("go", "a.go", "package a\nfunc F() {}", "// Package a.\npackage a\n\nfunc F() {\n}", True),
        ("go", "a.go", "package a", "//go:build linux\n\npackage a", False),
        ("rust", "a.rs", "fn f() -> u8 { 1 }", "fn f() -> u8 { 2 }", False),
    ],
)
def test_a_change_that_cannot_run_is_cosmetic(language, path, old, new, cosmetic):
    assert load(language).is_cosmetic(Edit(path, old.encode(), new.encode())) is cosmetic
