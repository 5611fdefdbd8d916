"""Each language's own checks and coverage, with the real tools."""

import json

import pytest

from tests.languages import test_go as go
from tests.languages.rig import verify
from tests.languages.test_node_frameworks import CODE, FIXED, FRAMEWORKS

pytestmark = pytest.mark.large
UNUSED = "function unused() {\n  return 1;\n}\n"


def ci(script):
    job = {"runs-on": "ubuntu-latest", "steps": [{"run": script}]}
    return {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"lint": job}})}


def failed_at(gate):
    return [(each["code"], each["path"], each["line"]) for each in gate["reasons"]]


def unrun(gate):
    return gate["verdict"], [note["detail"] for note in gate["notes"] if note["code"] == "lines-not-run"]


def with_manifest(base, scripts, packages):
    manifest = json.loads(base["package.json"])
    manifest["scripts"] |= scripts
    manifest["devDependencies"] |= packages
    return base | {"package.json": json.dumps(manifest, indent=2) + "\n"}


@pytest.mark.parametrize("name", ["jest", "vitest", "mocha"])
def test_node_names_the_changed_line_that_no_test_runs(name):
    one = FRAMEWORKS[name]
    provider = {"@vitest/coverage-v8": one.version} if name == "vitest" else {}
    base = with_manifest(one.base, {"lint": "true"}, provider) | one.code(CODE + UNUSED)
    witness = {"test/mean.test.js": one.tests("halves", "calc.mean([1, 2])", 1.5)}
    assert unrun(verify(base, one.code(FIXED + UNUSED.replace("1", "2")) | witness)) == ("verified", ["calc.js:8"])


def test_nodes_lint_script_runs_as_the_base_wrote_it():
    one = FRAMEWORKS["mocha"]
    rules = {"eslint.config.js": "module.exports = [{ rules: { 'no-unused-vars': 'error' } }];\n"}
    base = with_manifest(one.base, {}, {"eslint": "9.17.0"}) | rules
    witness = {"test/mean.test.js": one.tests("halves", "calc.mean([1, 2])", 1.5)}
    assert verify(base, one.code(FIXED) | witness)["verdict"] == "verified"
    silenced = with_manifest(base, {"lint": "true"}, {})
    assert failed_at(verify(base, silenced | one.code(FIXED + UNUSED) | witness)) == [("check-failed", "calc.js", 7)]


GO_FIXED = go.CODE.replace("float64((a + b) / 2)", "float64(a+b) / 2")
GO_WITNESS = {
    "calc_test.go": go.TESTS + '\nfunc TestMean(t *testing.T) {\n\tif Mean(1, 2) != 1.5 {\n\t\tt.Fatal("no")\n\t}\n}\n'
}


def test_go_names_the_changed_line_that_no_test_runs():
    fixed = GO_FIXED.replace("\treturn float", "\tif a < 0 {\n\t\treturn 0\n\t}\n\treturn float")
    assert unrun(verify(go.BASE, {"calc.go": fixed} | GO_WITNESS)) == ("verified", ["calc.go:9"])


def test_go_vets_as_go_test_does_and_formats_if_ci_does():
    misprints = 'package calc\n\nimport "fmt"\n\nfunc Show() string { return fmt.Sprintf("%d", "a") }\n'
    gate = verify(go.BASE, {"calc.go": GO_FIXED, "show.go": misprints} | GO_WITNESS)
    assert failed_at(gate) == [("check-failed", "show.go", 5)]
    gate = verify(go.BASE | ci('test -z "$(gofmt -l .)"'), {"calc.go": GO_FIXED.replace("\t", "  ")} | GO_WITNESS)
    assert [each[:2] for each in failed_at(gate)] == [("check-failed", "calc.go")]


CRATE = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "Cargo.lock": 'version = 3\n\n[[package]]\nname = "calc"\nversion = "0.1.0"\n',
    "src/lib.rs": "pub fn half(a: f64) -> f64 {\n    (a / 2.0).floor()\n}\n",
    "tests/old.rs": "#[test]\nfn old() {\n    assert_eq!(calc::half(4.0), 2.0);\n}\n",
    **ci("cargo fmt --check\ncargo clippy -- -D warnings"),
}
CRATE_FIX = {
    "src/lib.rs": "pub fn half(a: f64) -> f64 {\n    a / 2.0\n}\n",
    "tests/new.rs": "#[test]\nfn new() {\n    assert_eq!(calc::half(3.0), 1.5);\n}\n",
}


@pytest.mark.parametrize(
    ("files", "failing"),
    [
        ({}, []),
        ({"src/lib.rs": "pub fn half(a: f64) -> f64 {\n    a/2.0\n}\n"}, ["rustfmt"]),
        ({"src/lib.rs": "pub fn half(a: f64) -> f64 {\n    return a / 2.0;\n}\n"}, ["clippy"]),
        ({"Cargo.toml": CRATE["Cargo.toml"].replace("0.1.0", "0.2.0")}, ["Cargo.lock"]),
    ],
)
def test_rust_runs_rustfmt_and_clippy_and_checks_its_lock(files, failing):
    gate = verify(CRATE, CRATE_FIX | files)
    assert [each["message"].split("`")[1] for each in gate["reasons"]] == failing, gate["reasons"]


def test_rust_names_the_changed_lines_that_no_test_runs_or_compiles():
    code = "pub fn half(a: f64) -> f64 {\n    if a < 0.0 {\n        return 0.0;\n    }\n    a / 2.0\n}\n"
    code += "\n#[cfg(windows)]\npub fn other() {}\n"
    assert unrun(verify(CRATE, CRATE_FIX | {"src/lib.rs": code})) == ("verified", ["src/lib.rs:3,9"])
