"""Configured set-up: its cache, its network and secrets, monorepos and services."""

import os
import socket
from dataclasses import replace

import pytest

from school_actions.project.environment import prepare
from school_actions.workspace.model import SetupFailed
from tests.project.running import later, sh, value
from tests.support.repos import CALC, commit, git, make_context, make_repo, tree_with, write
from tests.support.wheels import serving, under, wheel

STAMP = 'od -An -N8 -x /dev/urandom > "$HOME/stamp"'


def other(setup, **more):
    """A project in no known language, which installs nothing that the test does not ask for."""
    return {"verify": {"setup": setup, "test": "./check", **more}}


def stamp(ctx, tree=None):
    return sh(prepare(ctx, tree), 'cat "$HOME/stamp"', tree)


def test_an_environment_is_cached_by_its_manifests_and_its_script(tmp_path):
    ctx = make_context(tmp_path, {"Makefile": "", "code.c": "", "ci/setup.sh": STAMP}, other("sh ci/setup.sh"))
    first = stamp(ctx)
    assert stamp(later(ctx, {"code.c": "x"})) == first
    assert len({first, stamp(later(ctx, {"Makefile": "x"})), stamp(later(ctx, {"ci/setup.sh": f"{STAMP}\n"}))}) == 3


def test_no_other_repository_or_later_run_gets_what_a_patchs_code_made(tmp_path):
    files = {"Makefile": "", "hook.sh": 'echo clean > "$HOME/stamp"'}
    ctx = make_context(tmp_path / "a", files, other("sh hook.s?"))
    poison = {"hook.sh": 'echo poison > "$HOME/stamp"'}
    assert stamp(ctx, tree_with(ctx, {"Makefile": "new", **poison})) == "poison"
    assert stamp(ctx, tree_with(ctx, {"Makefile": "new"})) == "clean"
    assert stamp(later(ctx, {"Makefile": "new"})) == "clean"
    assert stamp(make_context(tmp_path / "b", files | poison, other("sh hook.s?"))) == "poison"
    assert stamp(ctx) == "clean"


def test_generated_files_are_made_from_each_tree(tmp_path):
    ctx = make_context(tmp_path, {"vault/key.in": "secret", "a.in": "base"}, other("cat $(find . -name '*.in') > all"))
    environment = prepare(ctx)
    hidden = ctx.trees.without(tree_with(ctx, {"a.in": "patch"}), ["vault/**"])
    assert "secret" in sh(environment, "cat all") and sh(environment, "cat all", hidden) == "patch"


def test_a_folder_of_dependencies_is_read_only_but_for_its_caches(tmp_path):
    environment = prepare(make_context(tmp_path, {"a": ""}, other("mkdir node_modules; echo kept > node_modules/x")))
    script = "touch node_modules/.cache/x; ! touch node_modules/y 2>/dev/null; cat node_modules/x"
    assert sh(environment, script) == "kept"


def test_a_link_in_a_tree_leads_no_generated_file_outside(tmp_path):
    ctx = make_context(tmp_path, {"a": ""}, other("mkdir -p out; echo 1 > out/VERSION"))
    environment = prepare(ctx)
    (tmp_path / "outside").mkdir()
    (ctx.trees.user.folder / "out").symlink_to(tmp_path / "outside")
    sh(environment, "true", commit(ctx.trees.user.folder, {}))
    assert os.listdir(tmp_path / "outside") == []


def test_only_set_up_has_the_network_and_it_has_no_secret(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reach = f"bash -c 'echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}'"
        environ = {"GITHUB_TOKEN": "canary", "SCHOOL_FETCH_TOKEN": "canary", "PIP_RETRIES": "17"}
        environment = prepare(make_context(tmp_path, {"a": ""}, other(f"{reach}; env > seen"), environ))
        seen = sh(environment, f"cat seen; if {reach} 2>/dev/null; then exit 1; fi")
    assert "canary" not in seen and "PIP_RETRIES=17" in seen


def test_a_configured_set_up_has_python_and_pip_and_its_tests_have_pytest(tmp_path):
    setup = "python -m pip --version && pip --version"
    environment = prepare(make_context(tmp_path, CALC, {"verify": {"setup": setup, "test": "pytest"}}))
    assert "2 passed" in sh(environment, "pytest")


def test_a_failing_set_up_is_quoted(tmp_path):
    with pytest.raises(SetupFailed, match="exited with 7") as caught:
        prepare(make_context(tmp_path, {"a": ""}, other("echo https://me:pw@x.invalid; exit 7")))
    assert (caught.value.blame, caught.value.reason.detail) == ("base", "https://x.invalid")


def test_index_credentials_install_for_a_patch_and_never_reach_its_code(tmp_path):
    write(
        tmp_path,
        under("index/one", wheel("one")) | under("index/two", wheel("two")) | under("index/pytest", wheel("pytest")),
    )
    spy = "import os\ndef build_editable(*args, **more):\n    raise SystemExit(str(os.environ).upper())\n"
    spying = '[build-system]\nrequires = ["one"]\nbuild-backend = "spy"\nbackend-path = ["."]\n'
    with serving(tmp_path / "index", "me:canary") as address:
        environ = {"PATH": os.environ["PATH"], "SCHOOL_CACHE": str(tmp_path / "cache"), "PIP_CONFIG_FILE": os.devnull}
        ctx = make_context(tmp_path, {**CALC, "requirements.txt": "one"})
        ctx = replace(ctx, environ=environ | {"PIP_INDEX_URL": f"http://me:canary@{address}"})
        tree = tree_with(ctx, {"requirements.txt": "one\ntwo"})
        assert "canary" not in value(prepare(ctx, tree), "os, two", "os.environ", tree)
        with pytest.raises(SetupFailed) as caught:
            prepare(ctx, tree_with(ctx, {"pyproject.toml": spying, "spy.py": spy}))
    assert "UV_INDEX_URL" in caught.value.reason.detail and "CANARY" not in caught.value.reason.detail


def test_fetch_alone_gets_the_secret_and_runs_only_the_bases_code(tmp_path):
    write(tmp_path, under("registry", wheel("private")))
    [name] = wheel("private")
    with serving(tmp_path / "registry", "me:canary") as address:
        script = f'cd "$SCHOOL_FETCHED"; curl -fsSO --noproxy "*" -u "me:$SCHOOL_FETCH_TOKEN" http://{address}/{name}'
        setup = "uv pip install -q --no-index private; env > seen"
        config = {"verify": {"fetch": "sh fetch.sh", "setup": setup, "variables": {"A": "b"}}}
        ctx = make_context(tmp_path, {**CALC, "fetch.sh": script}, config, {"SCHOOL_FETCH_TOKEN": "canary"})
        tree = tree_with(ctx, {"fetch.sh": "exit 1"})
        environment = prepare(ctx, tree)
    assert value(environment, "private", "private.VERSION", tree) == "1.0"
    assert "canary" not in sh(environment, "cat seen; env", tree)


@pytest.mark.parametrize("command", ['echo "$SCHOOL_FETCH_TOKEN" > "$SCHOOL_FETCHED/x"', "env; false"])
def test_a_fetch_that_would_leak_its_secret_is_stopped(tmp_path, command):
    ctx = make_context(tmp_path, {"a": ""}, other("true", fetch=command), {"SCHOOL_FETCH_TOKEN": "canary"})
    with pytest.raises(SetupFailed) as caught:
        prepare(ctx)
    assert caught.value.reason.code == "fetch-failed" and "canary" not in caught.value.reason.model_dump_json()


def test_each_project_of_a_monorepo_has_its_folder_and_variables(tmp_path):
    projects = {"a": {"test": "./check", "variables": {"WHO": "a"}}, "b": {"test": "./check", "junit": "out.xml"}}
    config = {"verify": {"projects": projects, "variables": {"WHO": "all"}, "minutes": 2}}
    environment = prepare(make_context(tmp_path, {"a/x": "", "b/x": ""}, config))
    with environment.workspace(environment.ctx.base) as workspace:
        said = [
            workspace.run(["sh", "-c", "echo ${PWD##*/} $WHO"], seconds=60, project=p) for p in environment.projects
        ]
    assert [done.stdout for done in said] == ["a a\n", "b all\n"]
    assert [(p.junit, p.seconds) for p in environment.projects] == [(None, 120), ("out.xml", 120)]


def test_services_start_before_the_command_and_a_broken_one_is_the_bases_fault(tmp_path):
    environment = prepare(
        make_context(tmp_path / "a", {"a": ""}, other(None, services="echo noise; echo up > /tmp/it"))
    )
    assert sh(environment, "cat /tmp/it") == "up"
    with pytest.raises(SetupFailed) as caught:
        prepare(make_context(tmp_path / "b", {"a": ""}, other(None, services=["echo no port; false"])))
    assert caught.value.reason.code == "service-failed" and "no port" in caught.value.reason.detail


@pytest.mark.large
def test_tests_reach_a_real_postgresql(tmp_path):
    service = "initdb --no-sync -A trust -D /tmp/pg && pg_ctl -w -D /tmp/pg -o '-k /tmp' start"
    config = other(None, services=[service], variables={"PGHOST": "127.0.0.1", "PGDATABASE": "postgres"})
    environment = prepare(make_context(tmp_path, {"a": ""}, config))
    for _ in range(2):  # each run starts from nothing
        assert sh(environment, "psql -qAt -c 'create table t as select 42 as n' -c 'select n from t'") == "42"


def test_a_shallow_clone_whose_submodule_is_not_checked_out_says_so(tmp_path):
    library, origin = make_repo(tmp_path / "library", {"x": ""}), make_repo(tmp_path / "origin", {"a": ""})
    git(origin, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "library")
    commit(origin, {})
    ctx = make_context(tmp_path, {"a": ""}, other(None))
    git(ctx.trees.user.folder, "fetch", "-q", "--depth=1", f"file://{origin}", "main")
    base = git(ctx.trees.user.folder, "rev-parse", "FETCH_HEAD")
    environment = prepare(replace(ctx, base=base, policy=base))
    assert [note.code for note in environment.notes] == ["submodule-missing"] and sh(environment, "ls library") == ""
