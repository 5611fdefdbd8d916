"""The footprint: facts about a change, which decide nothing."""

import re

import pytest

from school_actions.languages.base import Edit
from school_actions.languages.footprint import footprint_of
from school_actions.languages.registry import PROFILES, profile_of
from tests.support.loop import school
from tests.support.repos import CALC, CALC_FIX, make_repo, write


def breaks(path, old, new, *others):
    edits = [Edit(path, old.encode(), new.encode()), *others]
    return " | ".join(what for _, what in footprint_of(profile_of(path)).breaks(edits))


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("m.py", "def f(a, symbol=1): ...", "def f(a, *, sign=1): ...", "f(symbol): parameter was removed"),
        ("m.py", "class C:\n def m(self): ...\n def n(self): ...", "class C:\n def n(self): ...", "C.m: public object"),
        ("p/__init__.py", "from .a import x, y\n__all__ = ['x', 'y']", "from .a import x\n__all__ = ['x']", "y: "),
        ("m.py", "import os\nN = 1\ndef _f(): ...\ndef g(a): ...", "N = 2\ndef g(a, b=1): ...", ""),
        ("m.js", "module.exports = { a, b: c };", "module.exports = { a, d };", "b was removed"),
        ("m.ts", "export const a = 1; export { b as c };", "export function a() {}", "c was removed"),
        ("m.js", "function a() {}; exports.b = 1", "exports.b = 2", ""),
        ("m.go", "package m\nfunc F(a int) {}", "package m\nfunc F(a string) {}", "F has another signature"),
        ("m.go", "package m\nfunc F(a int) {}\nfunc g() {}", "package m\nfunc F(b int) { println() }", ""),
        ("m.rs", "pub struct S; pub fn f() {} fn g() {}", "pub fn f() {}", "S was removed"),
        ("A.java", "public class A { public void f() {} void g() {} }", "public class A {}", "A.f was removed"),
        ("A.kt", "fun f() {}\nprivate fun g() {}\n", "", "f was removed"),
    ],
)
def test_public_names(path, old, new, said):
    found = breaks(path, old, new)
    assert (said in found and "g" not in found.split()) if said else not found, found


def test_a_name_that_moves_to_another_file_is_not_lost():
    assert not breaks("a.go", "package m\nfunc F() {}", "package m", Edit("b.go", None, b"package m\nfunc F() {}"))


@pytest.mark.parametrize("profile", PROFILES, ids=lambda profile: profile.name)
def test_plain_code_reaches_no_network_in_any_language(profile):
    assert not re.findall(footprint_of(profile).network, "import os\nconst requests = cache.fetch(key) // https://x")


def test_install_scripts_count_and_other_scripts_do_not():
    installs = footprint_of(profile_of("a.js")).installs
    assert installs(Edit("package.json", b"{}", b'{"scripts": {"postinstall": "node x"}}'))
    assert not installs(Edit("package.json", b"{}", b'{"scripts": {"lint": "node x"}}'))


def test_the_notes_are_facts_and_no_verdict(tmp_path):
    extra = "def gone():\n    pass\n"
    repo = make_repo(tmp_path / "repo", {**CALC, "calc.py": CALC["calc.py"] + extra})
    later = "import pytest\n\n\n@pytest.mark.xfail\ndef test_later():\n    assert False\n"
    change = {
        **CALC_FIX,
        "calc.py": "import socket\n" + CALC_FIX["calc.py"],
        "tests/test_calc.py": CALC["tests/test_calc.py"].replace("== 5", "is not None"),
        "tests/test_later.py": later,
        ".github/workflows/ci.yml": "on: push\n",
    }
    write(repo, change)
    gate = school("verify", "--repo", repo, "--base", "main", "--json").data
    wanted = {"public-name-changed", "assertions-lost", "new-test-skipped", "ci-changed", "network-use"}
    assert (gate["verdict"], wanted - {note["code"] for note in gate["notes"]}) == ("verified", set())
