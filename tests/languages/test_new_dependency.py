"""A project's first dependency comes from the real index, which the proxy has to find out by itself."""

import pytest

from school_actions.project.environment import prepare
from tests.project.running import sh
from tests.support.repos import make_context, tree_with

CRATE = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n'
PACKAGE = '{"name": "a", "scripts": {"test": "node --test"}, "dependencies": {%s}}'
MODULE = "module example.invalid/a\n\ngo 1.20\n"
PROJECTS = {
    "node": (
        {"package.json": PACKAGE % "", "test/a.test.js": ""},
        {"package.json": PACKAGE % '"is-number": "7.0.0"'},
        "ls node_modules",
        "is-number",
    ),
    "rust": ({"Cargo.toml": CRATE, "src/lib.rs": ""}, {"Cargo.toml": CRATE + 'semver = "1"\n'}, "cargo tree", "semver"),
    "go": (
        {"go.mod": MODULE, "a.go": "package a\n"},
        {"go.mod": MODULE + "\nrequire github.com/spf13/pflag v1.0.5\n"},
        'ls "$GOMODCACHE/github.com/spf13"',
        "pflag",
    ),
}


@pytest.mark.large
@pytest.mark.parametrize("language", PROJECTS)
def test_a_patch_may_add_an_ordinary_dependency(tmp_path, language):
    files, change, command, name = PROJECTS[language]
    ctx = make_context(tmp_path, files)
    tree = tree_with(ctx, change)
    environment = prepare(ctx, tree)
    assert name in sh(environment, command, tree)
    assert [note.code for note in environment.notes] == ["dependency-added"]
