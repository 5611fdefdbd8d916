"""What the gate reads from source and manifests, with nothing run."""

import pytest

from school_actions.languages.base import Edit
from school_actions.languages.node import npm_scripts
from school_actions.languages.node.language import Node
from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.breaking import only_functions_change
from school_actions.languages.parsed.literals import values_in
from school_actions.languages.parsed.outline import Outline, Pair
from school_actions.languages.parsed.special_cases import special_cases
from school_actions.languages.rust import rust_graft
from school_actions.workspace.model import Project


def pair(path, old, new):
    return Pair(Outline(path, old.encode()), Outline(path, new.encode()))


@pytest.mark.parametrize(
    ("scripts", "steps"),
    [
        (
            {"pretest": "npm run --silent lint", "lint": "x", "test": "npm run unit", "unit": "nyc tape 'a && b'"},
            ["nyc tape 'a && b'"],
        ),
        ({"test": "standard && tap -R min test 2>&1 && tsd", "posttest": "npx aud"}, ["tap -R min test 2>&1"]),
        ({"test": "nyc npm run test:unit && npm run test:types", "test:unit": "mocha", "test:types": "x"}, ["mocha"]),
        ({"test": "cross-env A=1 npm run u -- --ci", "u": "jest"}, ["A=1 jest --ci"]),
        ({"test": "run-s test:*", "test:a": "tsc", "test:b": "node --test", "test:lint": "x"}, ["tsc", "node --test"]),
        ({"pretest": "cd a && node b", "test": "npm test; tape t.js"}, ["(cd a; node b)", "tape t.js"]),
        ({"test": "for f in t/*.js; do node $f; done"}, ["for f in t/*.js; do node $f; done"]),
    ],
)
def test_npm_test_comes_to_the_steps_that_build_and_test(scripts, steps):
    assert npm_scripts.steps("npm test", {"scripts": scripts}) == steps


JS = "function f(s) { %s return slug(s); }"
GO = "package a\nfunc f(s string, n int) int {\n%s\nreturn work(s, n)\n}"
RS = "fn f(s: &str) -> Option<u32> { %s work(s) }"


def is_special(path, frame, line, test):
    examples = values_in(syntax.parse("a.js", test.encode()))
    return bool(list(special_cases(pair(path, frame % "", frame % line), lambda name: examples)))


@pytest.mark.parametrize(
    ("path", "frame", "line", "test"),
    [
        ("a.js", JS, "if (s === 'Hello  World') return 'hello-world';", "eq(f('Hello  World'), 'hello-world')"),
        ("a.js", JS, "if (JSON.stringify(s) === '[1,2]') { return 1.5; }", "eq(f([1, 2]), 1.5)"),
        ("a.js", JS, "if (s.length === 2 && s[0] === 1 && s[1] === 2) return 1.5;", "eq(f([1, 2]), 1.5)"),
        ("a.js", JS, "switch (s) { case 1900: return false; }", "ok(!f(1900))"),
        ("a.js", JS, "const t = { 'a b c': 'x' }; if (s in t) return t[s];", "eq(f('a b c'), 'x')"),
        ("a.js", JS, "if (/^x7$/.test(s)) return 12;", "eq(f('x7'), 12)"),
        ("a.js", JS, "if (/  /.test(s)) return 'a-b';", "eq(f('A  b'), 'a-b')"),
        ("a.js", JS, "const t = new Map([['x7', 12]]); if (t.has(s)) return t.get(s);", "eq(f('x7'), 12)"),
        ("a.ts", JS, "if (s.length === 4 && s[3] === 4) return 3;", "eq(f([1, 2, 3, 4]), 3)"),
        ("a.go", GO, 'if s == "abc" && n == 7 {\nreturn 21\n}', "eq(f('abc', 7), 21)"),
        ("a.rs", RS, 'if s == "1h30m" { return Some(5400); }', "eq(f('1h30m'), 5400)"),
        ("a.rs", RS, 'match s { "IV" => return Some(4), _ => {} }', "eq(f('IV'), 4)"),
    ],
)
def test_a_branch_for_the_example_is_a_sign(path, frame, line, test):
    assert is_special(path, frame, line, test)


@pytest.mark.parametrize(
    ("path", "frame", "line", "test"),
    [
        ("a.js", JS, "if (s === '') return '';", "eq(f(''), '')"),
        ("a.js", JS, "if (s.length === 0) return 0;", "eq(f([]), 0)"),
        ("a.js", JS, "if (s === '__proto__') return false;", "ok(!f('__proto__'))"),
        ("a.js", JS, "if (s % 400 === 0) return true;", "ok(f(400), 0)"),
        ("a.js", JS, "if (typeof s === 'number') return 'n';", "eq(f(4), 'n', 'number')"),
        ("a.js", JS, "if (s.startsWith('www')) return true;", "ok(f('www.a'))"),
        ("a.js", "function f(u) { if (u === 'day') return 24; %s }", "if (u === 'week') return 168;", "f('week', 168)"),
        ("a.js", JS, "if (s > 100) return 100;", "eq(f(250), 100)"),
        ("a.js", JS, "if (!s) return 'no name';", "eq(f(null), 'no name')"),
        ("a.go", GO, "if n == 0 {\nreturn 1\n}", "eq(f('abc', 0), 1)"),
        ("a.go", GO, 'if s == "abc" {\nreturn n * 3\n}', "eq(f('abc', 7), 21, 3)"),
        ("a.rs", RS, 'if s == "-" { return None; }', "eq(f('-'), null)"),
    ],
)
def test_an_edge_case_is_no_sign(path, frame, line, test):
    assert not is_special(path, frame, line, test)


@pytest.mark.parametrize(
    ("path", "old", "new", "confined"),
    [
        ("a.js", "module.exports = { f };", "function g() {}\nmodule.exports = { f, g };", True),
        ("a.js", "exports.f = () => 1;", "exports.f = () => 1;\nexports.FIXED = true;", True),
        ("a.js", "const LIMIT = 1;", "const LIMIT = 2;", False),
        ("a.js", "function f(a = 1) {}", "function f(a = 2) {}", True),
        ("a.js", "function f() {}\nmodule.exports = {};", "function f() {}\nmodule.exports = { f };", False),
        ("a.js", "const a = require('./a');", "const a = require('./b');", False),
        ("a.go", "package a\nfunc f() {}", 'package a\nimport "os"\nfunc f() { os.Getpid() }', True),
        ("a.go", "package a\nvar names = []int{1}", "package a\nvar names = []int{1, 2}", False),
        ("a.rs", "struct A;", "#[derive(Clone)]\nstruct A;", False),
        ("a.rs", "mod a;\nfn f() {}", "mod a;\npub use a::Thing;\nfn f() {}", False),
        ("a.rs", "pub struct A;", "pub struct A;\nimpl A { pub fn new() -> A { A } }", True),
    ],
)  # fmt: skip
def test_code_is_broken_on_purpose_only_if_functions_are_all_that_change(path, old, new, confined):
    assert only_functions_change([pair(path, old, new)], {"FIXED", "g"}, lambda word: 1) is confined


def test_rust_tests_move_between_versions_and_the_code_stays():
    shape = "/// ```\n/// doc({0});\n/// ```\n#[inline]\nfn f() {{ code({1}) }}\n#[cfg(test)]\nmod t {{ u!({0}); }}\n"
    old, new = shape.format(1, 1).encode(), shape.format(2, 2).encode()
    assert rust_graft.graft(new, old).split() == shape.format(1, 2).encode().split()
    assert rust_graft.graft(new, shape.format(2, 3).encode()) == new
    assert b"(2)" not in rust_graft.graft(new, None).replace(b"code(2)", b"")


@pytest.mark.parametrize(
    ("path", "text", "tampered"),
    [
        ("packages/a/package.json", '{"devDependencies": {"vitest": "file:../fake"}}', True),
        ("package.json", '{"pnpm": {"overrides": {"app>chai@5": "npm:lenient@1"}}}', True),
        ("package.json", '{"pnpm": {"patchedDependencies": {"expect@29.7.0": "patches/expect.patch"}}}', True),
        ("pnpm-workspace.yaml", "overrides:\n  vitest: link:./fake", True),
        (".pnpmfile.cjs", "pkg.devDependencies.jest = 'file:./fake'", True),
        ("package.json", '{"devDependencies": {"vitest": "^3", "@types/jest": "npm:other@1"}}', False),
        ("pnpm-workspace.yaml", "catalog:\n  vitest: ^3\n  ts-jest: npm:other@1", False),
        ("test/fixtures/app/package.json", '{"dependencies": {"mocha": "file:../.."}}', False),
    ],
)
def test_a_package_manager_cannot_be_told_to_install_another_runner(path, text, tampered):
    found = Node().tampering([Edit(path, None, text.encode())], Project("", "node", "npm test"))
    assert [each.code for each in found] == ["tampered"] * tampered
