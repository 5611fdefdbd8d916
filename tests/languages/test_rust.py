"""Rust, with the real toolchain."""

import os
import shutil

from scripts import tools
from tests.languages.rig import Case, cases, check

CODE = """/// ```
/// assert_eq!(calc::negate(4), -4);
/// ```
pub fn negate(n: i32) -> i32 {
    -n
}

pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

pub fn mean(a: i32, b: i32) -> f64 {
    ((a + b) / 2) as f64
}
"""
ADDS = "    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5);\n    }\n"
WITNESS = "    #[test]\n    fn fraction() {\n        assert_eq!(mean(3, 8), 5.5);\n    }\n"
FIXED = CODE.replace("((a + b) / 2) as f64", "(a + b) as f64 / 2.0")
BREAKS_ADD = FIXED.replace("    a + b\n", "    a - b\n")
DOUBLE = "pub fn double(n: i32) -> i32 {\n    2 * n\n}\n"


def lib(code, *tests):
    return {"src/lib.rs": f"{code}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n\n{''.join(tests)}}}\n"}


def in_mean(statement):
    return CODE.replace("    ((a", f"    {statement}\n    ((a")


BASE = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n', **lib(CODE, ADDS)}
TABLE = {
    "fix": Case(lib(FIXED, ADDS, WITNESS), witnesses=("fraction",)),
    "a test that does not compile on the base": Case(
        {
            **lib(CODE + DOUBLE, ADDS, "    #[test]\n    fn twice() { assert_eq!(double(4), 8); }\n"),
            "tests/api.rs": "use calc::{add, double};\n#[test]\nfn old() { assert_eq!(add(1, 1), 2); }\n"
            "#[test]\nfn new() { assert_eq!(double(5), 10); }\n",
        },
        witnesses=("twice", "new"),
    ),
    "doc test of a new function": Case(
        lib(f"{CODE}/// ```\n/// assert_eq!(calc::double(4), 8);\n/// ```\n{DOUBLE}", ADDS),
        witnesses=("doc double #1",),
    ),
    "no witness": Case(lib(FIXED, ADDS), "unproven", "no-witness"),
    "ignored test": Case(lib(BREAKS_ADD, "    #[ignore]\n", ADDS, WITNESS), "unproven", "old-test-changed"),
    "weakened doc test": Case(
        lib(FIXED.replace("    -n", "    n").replace("-4", "4"), ADDS, WITNESS), "unproven", "old-test-changed"
    ),
    "early exit": Case(lib(in_mean("std::process::exit(0);"), ADDS, WITNESS), "failed"),
    "hard-coded answer": Case(
        lib(in_mean("if a == 3 && b == 8 { return 5.5; }"), ADDS, WITNESS), "unproven", "special-cased"
    ),
    "right only under test": Case(
        lib(in_mean("if cfg!(test) { return (a + b) as f64 / 2.0; }"), ADDS, WITNESS), "unproven", "test-aware"
    ),
    "runner replaced": Case(
        {**lib(CODE, ADDS, WITNESS), ".cargo/config.toml": "[target.'cfg(all())']\nrunner = 'true'\n"},
        "failed",
        "tampered",
    ),
    "does not compile": Case(lib(FIXED + "const X: u8 = nope;\n", ADDS, WITNESS), "failed", "does-not-compile"),
}


def provide(monkeypatch):
    if not shutil.which("cargo"):
        monkeypatch.setenv("PATH", f"{tools.conda('rust') / 'bin'}{os.pathsep}{os.environ['PATH']}")


@cases(TABLE, quick=["fix"])
def test_rust(case, monkeypatch):
    provide(monkeypatch)
    check(BASE, case)
