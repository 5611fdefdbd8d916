"""A patch to a Go or a Rust project that adds a dependency from the language's real registry."""

import pytest

from tests.languages import test_go as go
from tests.languages import test_rust as rust
from tests.languages.rig import Case, check

pytestmark = pytest.mark.large

SUMS = """github.com/google/uuid v1.6.0 h1:NIvaJDMOsjHA8n1jAhLSgzrAzy1Hgr+hNrb57e+94F0=
github.com/google/uuid v1.6.0/go.mod h1:TIyPZe4MgqvfeYDBFedMoGGpEw/LqOeaOT+nhxU+yHo=
"""


def test_a_go_module():
    files = {
        "go.mod": go.BASE["go.mod"] + "\nrequire github.com/google/uuid v1.6.0\n",
        "go.sum": SUMS,
        "id.go": 'package calc\n\nimport "github.com/google/uuid"\n\n'
        "func Valid(s string) bool { return uuid.Validate(s) == nil }\n",
        "calc_test.go": go.TESTS + go.checking("Valid", 'Valid("x")'),
    }
    check(go.BASE, Case(files, witnesses=("TestValid",)))


def test_a_crate():
    code = "pub fn shown(n: i32) -> String {\n    itoa::Buffer::new().format(n).to_owned()\n}\n"
    files = rust.lib(rust.CODE + code, rust.ADDS, '    #[test]\n    fn shows() { assert_eq!(shown(-42), "-42"); }\n')
    files["Cargo.toml"] = rust.BASE["Cargo.toml"] + '\n[dependencies]\nitoa = "1"\n'
    check(rust.BASE, Case(files, witnesses=("shows",)))
