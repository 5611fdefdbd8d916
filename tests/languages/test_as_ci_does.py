"""The test command and its variables, as a project's workflow states them."""

import json

import pytest

from school_actions.project.discovery import discover
from school_actions.repo.source import Source
from tests.gate.corpus import gate_for
from tests.support.repos import make_context, tree_with

CRATE = {"Cargo.toml": '[package]\nname = "a"\n[features]\ncss = []\nio = []\n'}
MODULE = {"go.mod": "module a\n"}
READS = {"package.json": '{"scripts": {"test": "node --test"}}', "a.test.js": "process.env.RATE + process.env.CI"}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    ctx = make_context(tmp_path_factory.mktemp("ci"), {"README": ""})

    def project(files, *steps, **job):
        job["steps"] = [step if isinstance(step, dict) else {"run": step} for step in steps]
        workflow = {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"test": job}})}
        return discover(ctx, Source(ctx.trees, tree_with(ctx, files | workflow)))[0]

    return project


@pytest.mark.parametrize(
    ("files", "steps", "command"),
    [
        (CRATE, ["cargo test", "cargo test --all-features"], "cargo test --workspace --all-features"),
        (CRATE, ["cargo test -F io", "cargo test --features 'css io' -v"], "cargo test --workspace --features css,io"),
        (CRATE, ["cargo test --features ${{ matrix.f }}", "cargo test -p b --all-features"], "cargo test --workspace"),
        (CRATE, [{"uses": "a/rust-toolchain@nightly"}, "cargo test --all-features"], "cargo test --workspace"),
        (MODULE, ["go test -v -race -tags unit,db ./..."], "go test -race -tags=unit,db ./..."),
        (MODULE, ["go test -short -tags a ./...", "go test -short -tags b ./..."], "go test -short ./..."),
        (MODULE, ["go test -tags ${{ matrix.tags }} ./..."], "go test ./..."),
        (
            {"qa/check_a.py": "def test_a():\n    assert 1\n"},
            ["pytest qa/check_*.py"],
            "python -m pytest -o 'python_files=test_*.py *_test.py qa/check_*.py'",
        ),
    ],
)
def test_what_decides_which_tests_run_is_taken_from_ci(found, files, steps, command):
    assert found(files, *steps).test == command


def test_only_variables_that_the_source_reads_are_set_and_none_that_names_a_service(found):
    env = {"RATE": 3, "UNREAD": "a", "CI": True, "TZ": "UTC"}
    assert found(READS, "npm ci", "npm test", env=env).variables == {"RATE": "3", "TZ": "UTC"}
    assert found(READS, "npm test", env=env, services={"db": {"image": "postgres"}}).variables == {"TZ": "UTC"}
    assert found(READS, "npm test", env={"RATE": "${{ secrets.RATE }}"}).variables == {}
    assert found(READS, "npm test", env={"RATE": "https://example.invalid/rate"}).variables == {}


@pytest.mark.large
def test_the_tests_get_the_variables_that_tox_sets(tmp_path):
    base = {"tox.ini": "[testenv]\ndeps = pytest\nsetenv =\n  HALF = 1.5\ncommands = pytest\n", "env.py": "'HALF'\n"}
    test = "import os\nfrom calc import mean\ndef test_half():\n    assert mean([1, 2]) == float(os.environ['HALF'])\n"
    assert gate_for(tmp_path, {"tests/test_half.py": test}, use=["fix"], base=base).verdict == "verified"
