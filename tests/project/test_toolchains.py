"""The toolchain that a project pins. The quick tests fetch scripts that only print a version; the large, real ones."""

import json
import platform
import shutil
import sys

import pytest
from pydantic import ValidationError

from school_actions.core.config.root import Config
from school_actions.languages.go.toolchain import GO
from school_actions.languages.node.toolchain import NODE
from school_actions.languages.python.toolchain import PYTHON
from school_actions.languages.rust.toolchain import RUST
from school_actions.project.environment import prepare
from school_actions.project.toolchain_choice import choose
from school_actions.repo.source import Source
from school_actions.workspace.model import Project, SetupFailed
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchains import ci
from tests.project.running import sh
from tests.support.conda_channel import make_channel
from tests.support.repos import CALC, make_context, tree_with, write

OURS = platform.python_version()
RELEASES = ("90.1.0", "90.2.0", "92.0.0")


def package(**more):
    return {"package.json": json.dumps({"scripts": {"test": "node --test"}, **more})}


def workflow(key, values, run="npm test"):
    steps = f"[{{uses: a/setup@v1, with: {{{key}: '${{{{ matrix.v }}}}'}}}}, {{run: {run}}}]"
    return {".github/workflows/ci.yml": f"jobs:\n  a:\n    strategy: {{matrix: {{v: {values}}}}}\n    steps: {steps}\n"}


@pytest.fixture
def site(tmp_path):
    """Makes a context whose channel has three releases of Node and a server, and whose tool cache has Node 91."""
    packages = {("nodejs", version): {"node": f"echo v{version}"} for version in RELEASES}
    environ = {
        "SCHOOL_CONDA_CHANNEL": make_channel(tmp_path / "channel", packages | {("served", "1"): {"served": "echo up"}}),
        "SCHOOL_CACHE": str(tmp_path / "cache"),
        "RUNNER_TOOL_CACHE": str(tmp_path / "tools"),
    }
    write(tmp_path, {"tools/node/91.0.0/x64/bin/node": "#!/bin/sh\necho v91.0.0\n"})
    return lambda files, **verify: make_context(tmp_path, files, {"verify": verify}, environ)


@pytest.fixture(scope="module")
def source_of(tmp_path_factory):
    ctx = make_context(tmp_path_factory.mktemp("pins"), {"README.md": "x"})
    return lambda files, path="": Source(ctx.trees, tree_with(ctx, files), path)


@pytest.mark.parametrize(
    ("files", "version", "noted"),
    [
        ({".nvmrc": "v90.1.0\r\n"}, "v90.1.0", None),
        ({".nvmrc": "91"}, "v91.0.0", None),
        ({".nvmrc": "90.7.0"}, "v90.2.0", ".nvmrc names 90.7.0"),
        (package(engines={"node": "^90 || ^92"}), "v90.2.0", None),
        (workflow("node-version", "[90, 92.x, 94-nightly]"), "v92.0.0", None),
        (workflow("node-version", "[91, 93]"), "v91.0.0", "ci.yml names 93"),
    ],
)
def test_the_tests_run_on_the_pinned_version_or_a_note_says_why_not(site, files, version, noted):
    environment = prepare(site(package() | files))
    assert sh(environment, "node --version") == version
    assert [noted in note.message for note in environment.notes] == ([True] if noted else [])


def test_a_pin_that_cannot_be_had_is_named_and_is_not_the_patchs_fault(site):
    with pytest.raises(SetupFailed, match=r"\.nvmrc asks for Node 99\. This machine has .*91\.0\.0") as raised:
        prepare(site(package() | {".nvmrc": "99"}))
    assert (raised.value.reason.code, raised.value.blame) == ("no-toolchain", "base")


def test_what_was_fetched_once_needs_no_channel(site, tmp_path):
    ctx = site(package() | {".nvmrc": "92"})
    prepare(ctx)
    shutil.rmtree(tmp_path / "channel")
    assert sh(prepare(ctx), "node --version") == "v92.0.0"


def test_a_patch_may_raise_the_least_version_and_its_own_pin_is_only_noted(site):
    ctx = site(package())
    environment = prepare(ctx, tree_with(ctx, package(engines={"node": ">=91"}) | {".nvmrc": "92"}))
    assert sh(environment, "node --version") == "v91.0.0"
    assert "the patch's .nvmrc names 92" in environment.notes[0].message


@pytest.mark.parametrize(("pinned", "version"), [({}, (3, 90, 0)), ({".python-version": OURS}, sys.version_info[:3])])
def test_a_new_test_that_older_versions_skip_gets_a_newer_one_unless_there_is_a_pin(site, tmp_path, pinned, version):
    write(tmp_path, {"tools/Python/3.90.0/x64/bin/python3.90": "#!/bin/sh\necho Python 3.90.0\n"})
    ctx = site(CALC | pinned)
    tree = tree_with(ctx, {"tests/test_new.py": "@pytest.mark.skipif(sys.version_info < (3, 90))"})
    setup = SetUp(ctx, Project("", "python", ""), Source(ctx.trees, ctx.base), Source(ctx.trees, tree))
    assert choose(setup, PYTHON).version == version


def test_a_project_in_two_languages_sees_both_toolchains_at_set_up_and_in_its_tests(site):
    files = {**CALC, "web/package.json": "{}", "web/.nvmrc": "91"}
    environment = prepare(site(files, test="pytest", setup="node --version > made.lock"))
    assert sh(environment, "cat made.lock; node --version; python -c 'print(3)'") == "v91.0.0\nv91.0.0\n3"


def test_system_packages_serve_set_up_and_tests(site):
    environment = prepare(site(package(), packages=["served"], setup="served > made.lock"))
    assert sh(environment, "served; cat made.lock") == "up\nup"


def test_an_unknown_package_is_named(site):
    with pytest.raises(SetupFailed, match=r"verify\.packages \(servd\) could not be fetched"):
        prepare(site(package(), packages=["servd"]))


@pytest.mark.parametrize("spec", ["other::redis", "https://example.invalid/a.conda", "a b", "-x"])
def test_a_package_is_a_name_and_never_another_channel(spec):
    with pytest.raises(ValidationError, match="name=version"):
        Config.model_validate({"verify": {"packages": [spec]}})


@pytest.mark.parametrize(
    ("tool", "files", "version", "binding"),
    [
        (NODE, {".nvmrc": "\ufeff# ours\nlts/iron\n"}, (20,), True),
        (NODE, {".nvmrc": "lts/*"}, (24,), False),
        (NODE, {".tool-versions": "ruby 3.3.0\nnodejs 22.1.0\n"}, (22, 1, 0), True),
        (PYTHON, {".python-version": "3.10\n3.9\n"}, (3, 10), True),
        (PYTHON, {".python-version": "my-env"}, (), False),
        (PYTHON, {".python-version": "2.7.18"}, (), False),
        (GO, {"app/go.mod": "module x\n\ngo 1.22\n\ntoolchain go1.23.4\n"}, (1, 23, 4), False),
        (RUST, {"rust-toolchain.toml": '[toolchain]\nchannel = "1.80"\n'}, (1, 80), True),
        (RUST, {"rust-toolchain": "1.80.1\n"}, (1, 80, 1), True),
        (RUST, {"rust-toolchain": "nightly-2025-01-01\n"}, (), True),
    ],
)
def test_a_pin_is_read_from_the_projects_folder_or_above(source_of, tool, files, version, binding):
    pin = tool.pin(source_of(files, "app"))
    assert (pin.version, pin.binding) == (version, binding)


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        (">= 20", "20.0.0 20.19.0 22.0.0 24.0.0"),
        (">20", "22.0.0 24.0.0"),
        ("^20.19.0 || >=24", "20.19.0 24.0.0"),
        ("~20.0", "20.0.0"),
        ("20.x", "20.0.0 20.19.0"),
        ("18 - 20", "18.0.0 20.0.0 20.19.0"),
        (">=18 <22", "18.0.0 20.0.0 20.19.0"),
        ("*", "18.0.0 20.0.0 20.19.0 22.0.0 24.0.0"),
    ],
)
def test_engines_is_read_as_npm_reads_it(source_of, text, allowed):
    found = NODE.range(source_of(package(engines={"node": text})))
    versions = ["18.0.0", "20.0.0", "20.19.0", "22.0.0", "24.0.0"]
    assert [each for each in versions if found.allows(NODE.read(each))] == allowed.split()


@pytest.mark.parametrize(
    ("tool", "files", "versions"),
    [
        (PYTHON, workflow("python-version", "[3.9, 3.10, pypy3.11, 3.15-dev]"), [(3, 10), (3, 9)]),
        (PYTHON, workflow("python-version", "[3.13]", run="ruff check"), []),
        (RUST, workflow("toolchain", "[1.70.0, stable]"), []),
        (GO, workflow("go-version", "[1.21.x, 1.x]"), []),
        (NODE, {".github/workflows/ci.yml": "jobs: ["}, []),
    ],
)
def test_only_releases_that_ci_tests_count(source_of, tool, files, versions):
    assert [pin.version for pin in ci.tested(source_of(files), tool)] == versions


CRATE = {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/lib.rs": "#[test]\nfn a() {}\n"}
CGO = 'package main\n\n// int two() { return 2; }\nimport "C"\n\nfunc main() { println(C.two()) }\n'


@pytest.mark.large
@pytest.mark.parametrize(
    ("files", "script", "said"),
    [
        ({**CALC, ".python-version": "3.14"}, "python -m pytest -q >&2; python --version", "Python 3.14."),
        (package() | {".nvmrc": "24"}, "npm --version >&2; node --version", "v24."),
        ({"go.mod": "module a\n\ngo 1.22\n", ".go-version": "1.24", "a.go": CGO}, "go run .; go version", "go1.24"),
        ({**CRATE, "rust-toolchain": "1.85"}, "cargo test >&2; rustc --version", "rustc 1.85"),
    ],
    ids=["python", "node", "go", "rust"],
)
def test_a_real_toolchain_is_fetched_and_works(tmp_path, files, script, said):
    assert said in sh(prepare(make_context(tmp_path, files)), script)


@pytest.mark.large
def test_a_real_c_library_is_compiled_against_and_loaded(tmp_path):
    files = {**package(), "a.c": "#include <geos_c.h>\nint main(void) { return !GEOSversion(); }\n"}
    ctx = make_context(tmp_path, files, {"verify": {"packages": ["geos"]}})
    script = "cc a.c -lgeos_c && ./a.out && python3 -c 'import ctypes; print(ctypes.CDLL(\"libgeos_c.so.1\"))'"
    assert "libgeos_c" in sh(prepare(ctx), script)
