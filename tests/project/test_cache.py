"""The cache follows what set-up reads, keeps nothing partial, heals, and stays within its size."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from school_actions.core.errors import InputError
from school_actions.project.environment import prepare
from school_actions.workspace import inputs, layers
from tests.project.running import later, sh
from tests.support.repos import make_context, tree_with, write

STAMP = 'od -An -N8 -x /dev/urandom > "$HOME/stamp"'
FILES = {"setup.sh": f". ./ci/more.sh; {STAMP}", "ci/more.sh": "", "code.c": "", "README.md": ""}


def project(tmp_path, files, setup="sh setup.sh"):
    config = {"verify": {"setup": setup, "test": "./check"}}
    return make_context(tmp_path, files, config, {"SCHOOL_CACHE": str(tmp_path / "cache")})


def stamp(ctx, tree=None):
    return sh(prepare(ctx, tree), 'cat "$HOME/stamp"', tree)


def test_set_up_runs_again_only_for_a_file_that_it_read_or_may_have_looked_for(tmp_path):
    ctx = project(tmp_path, FILES)
    first = stamp(ctx)
    assert stamp(ctx, tree_with(ctx, {"code.c": "x", "README.md": None, "tests/test_new.py": ""})) == first
    assert stamp(ctx, tree_with(ctx, {"ci/more.sh": "true"})) != first
    assert stamp(ctx, tree_with(ctx, {"extra.cfg": ""})) != first
    assert stamp(later(ctx, {"ci/more.sh": "true"})) != first
    assert stamp(later(ctx, {"ci/more.sh": "", "code.c": "y"})) == first


@pytest.mark.parametrize(("command", "reruns"), [("git show HEAD:code.c", True), ("git status; git log", False)])
def test_a_file_that_git_shows_counts_as_read(tmp_path, command, reruns):
    ctx = project(tmp_path, {**FILES, "ci/more.sh": command})
    assert (stamp(ctx, tree_with(ctx, {"code.c": "x"})) != stamp(ctx)) == reruns


def test_without_access_times_every_file_counts_as_read(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_times", lambda file: (0, 0))
    ctx = project(tmp_path, FILES)
    assert stamp(ctx, tree_with(ctx, {"code.c": "x"})) != stamp(ctx)


def test_a_generated_file_is_made_again_only_from_changed_sources(tmp_path):
    ctx = project(tmp_path, {**FILES, "a.in": "base", "ci/more.sh": "cp a.in a.out"})
    environment, script = prepare(ctx), 'cat a.out "$HOME/stamp"'
    assert sh(environment, script, tree_with(ctx, {"code.c": "x"})) == sh(environment, script)
    assert sh(environment, "cat a.out", tree_with(ctx, {"a.in": "patch"})) == "patch"


def test_a_partial_install_serves_one_command(tmp_path):
    ctx = project(tmp_path, {**FILES, "ci/more.sh": 'false || touch "$SCHOOL_PARTIAL"'})
    assert stamp(ctx) == stamp(ctx) != stamp(later(ctx, {}))


@pytest.mark.parametrize("damage", [os.unlink, lambda file: os.truncate(file, 1)])
def test_a_damaged_layer_is_filled_again(tmp_path, damage):
    ctx = project(tmp_path, FILES)
    first = stamp(ctx)
    [file] = (tmp_path / "cache").rglob("stamp")
    damage(file)
    healed = stamp(later(ctx, {}))
    assert healed != first and len(healed) == len(first)


def test_a_layer_is_filled_once_and_never_used_half_done(tmp_path):
    ctx, key, filled = project(tmp_path, {"a": ""}), layers.digest(1), []
    write(tmp_path, {f"cache/{key}-killed/data/half": ""})

    def fill(layer):
        filled.append(os.listdir(layer.folder))
        return {"n": len(filled)}

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: layers.obtain(ctx, tmp_path / "cache", key, fill).facts["n"], range(4)))
    assert filled == [[]] and found == [1] * 4 and not list(tmp_path.rglob("half"))


def test_past_its_size_the_cache_drops_the_least_recently_used_that_no_command_uses(tmp_path):
    ctx = replace(project(tmp_path, {"a": ""}), environ={"SCHOOL_CACHE_MB": "3"})

    def use(name, ends=True):
        def fill(layer):
            (layer.folder / name).write_bytes(bytes(1 << 20))
            return {}

        (scratch := tmp_path / f"command-{name}").mkdir()
        layers.obtain(replace(ctx, scratch=scratch), tmp_path / "cache", layers.digest(name), fill)
        if ends:
            shutil.rmtree(scratch)

    use("running", ends=False)
    for name in ("again", "once", "again", "last"):
        use(name)
    assert {file.name for file in tmp_path.glob("cache/*/data/*")} == {"running", "again", "last"}
    ctx = replace(ctx, environ={"SCHOOL_CACHE_MB": "1 GB"})
    with pytest.raises(InputError, match="SCHOOL_CACHE_MB"):
        use("other")
