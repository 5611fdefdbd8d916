"""Trees: taking a student's files, the user's working tree, merges and submodules."""

import os
import shutil

import pytest

from school_actions.host.git import Git
from school_actions.repo.survey import CAPTURE_BYTES, TooLarge
from school_actions.repo.trees import SUBMODULE, SYMLINK, Trees
from tests.support.repos import commit, git, make_repo, write

FILES = {"a.txt": "a\n", "dir/b.txt": "b\n", ".gitignore": "*.log\nout/\n"}


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "repo", FILES)


def opened(repo):
    return Trees(Git(repo), repo.with_name("git")), git(repo, "rev-parse", "HEAD")


@pytest.fixture
def student(repo, tmp_path):
    """A copy, and a function that says what changed in it."""
    trees, base = opened(repo)
    trees.checkout(base, tmp_path / "copy")
    return tmp_path / "copy", lambda: {
        c.path: c.new for c in trees.changes(base, trees.capture(tmp_path / "copy", base))
    }


def test_git_is_not_asked_again_for_what_an_id_names(repo, monkeypatch):
    trees, base = opened(repo)
    patch = trees.diff(base, trees.compose(base, {"a.txt": b"b\n"}))

    def answers():
        changed = trees.changes(base, trees.apply(base, patch))
        return [each.path for each in changed], trees.read(base, "a.txt"), trees.read(base, "none")

    assert answers() == (["a.txt"], b"a\n", None)
    monkeypatch.setenv("PATH", "")
    assert answers() == (["a.txt"], b"a\n", None)


def test_a_commit_that_arrives_later_is_found(repo, tmp_path):
    trees, _ = opened(repo)
    other = make_repo(tmp_path / "other", {"late": "here"})
    late = git(other, "rev-parse", "HEAD")
    assert not trees.has(late) and trees.read(late, "late") is None
    git(repo, "fetch", "-q", str(other), "main")
    assert trees.has(late) and trees.read(late, "late") == b"here"


def test_capture_takes_edits_and_leaves_litter(student):
    copy, changed = student
    odd = {":(top)x": "x", "new\nline": "x", "-n": "x"}
    write(copy, {"a.txt": "b\n", "dir/b.txt": None, "x.log": "", "out/y": "", "__pycache__/z.pyc": "", **odd})
    found = changed()
    assert set(found) == {"a.txt", "dir/b.txt", *odd} and found["dir/b.txt"] is None


def test_capture_follows_no_link(student, tmp_path):
    copy, changed = student
    write(tmp_path, {"outside/b.txt": "secret"})
    shutil.rmtree(copy / "dir")
    (copy / "dir").symlink_to(tmp_path / "outside")
    (copy / ".gitmodules").symlink_to("a.txt")
    found = changed()
    assert set(found) == {"dir", "dir/b.txt"} and found["dir"].mode == SYMLINK and found["dir/b.txt"] is None


def test_capture_waits_on_no_pipe_and_reads_what_was_locked(student):
    copy, changed = student
    (copy / "a.txt").unlink()
    for name in ("a.txt", "pipe", "dir/.gitignore", "dir/.gitattributes"):
        os.mkfifo(copy / name)
    write(copy, {"dir/locked": "x"})
    (copy / "dir/locked").chmod(0)
    (copy / "dir").chmod(0)
    found = changed()
    assert set(found) == {"a.txt", "dir/locked"} and found["a.txt"] is None


def test_capture_takes_a_nested_repository_as_files_and_runs_nothing(student, tmp_path):
    copy, changed = student
    nested = make_repo(copy / "crate", {"lib.rs": "x", ".gitattributes": "* filter=evil\n"})
    git(nested, "config", "filter.evil.clean", f"touch {tmp_path}/ran")
    write(copy, {".GIT/config": "x", "git~1/x": "x"})
    assert set(changed()) == {"crate/lib.rs", "crate/.gitattributes"} and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["huge", ".gitignore", "d/" * 101 + "deep"])
def test_capture_refuses_what_is_too_large(student, name):
    copy, changed = student
    write(copy, {name: ""})
    os.truncate(copy / name, 0 if "deep" in name else CAPTURE_BYTES + 1)
    with pytest.raises(TooLarge):
        changed()


def test_the_working_tree_is_seen_as_git_would_add_it_and_left_alone(repo):
    git(repo, "config", "core.autocrlf", "true")
    write(repo, {"staged": "1\n", ".git/info/exclude": "mine\n"})
    git(repo, "add", "staged")
    write(repo, {"a.txt": b"a\r\n", "dir/b.txt": None, "new": "n\n", "mine": "", "x.log": "", ".venv/x": ""})
    trees, base = opened(repo)
    before = git(repo, "status", "--porcelain"), git(repo, "count-objects")
    assert [change.path for change in trees.changes(base, trees.working_tree())] == ["dir/b.txt", "new", "staged"]
    assert (git(repo, "status", "--porcelain"), git(repo, "count-objects")) == before


def test_a_branch_that_is_behind_does_not_undo_the_base(repo):
    git(repo, "checkout", "-qb", "side")
    head = commit(repo, {"new": "n\n"})
    clash = commit(repo, {"a.txt": "theirs\n"})
    git(repo, "checkout", "-q", "main")
    commit(repo, {"a.txt": "ours\n"})
    trees, base = opened(repo)
    assert [change.path for change in trees.changes(base, trees.merged(base, head))] == ["new"]
    assert trees.merged(base, clash) == trees.tree_of(clash)


def test_submodules_are_checked_out_and_stay_as_they_are(repo, tmp_path):
    allow = ("-c", "protocol.file.allow=always", "submodule")
    inner = make_repo(tmp_path / "inner", {"deep.txt": "deep"})
    library = make_repo(tmp_path / "library", {"lib.txt": "lib"})
    git(library, *allow, "add", "-q", str(inner), "inner")
    commit(library, {})
    git(repo, *allow, "add", "-q", str(library), "vendor/library")
    git(repo, *allow, "update", "-q", "--init", "--recursive")
    commit(repo, {})
    trees, base = opened(repo)
    trees.checkout(base, tmp_path / "copy")
    assert (tmp_path / "copy/vendor/library/inner/deep.txt").read_text() == "deep"
    write(tmp_path / "copy", {"vendor/library/lib.txt": "edited", "vendor/library/.git/HEAD": "x"})
    captured = trees.capture(tmp_path / "copy", base)
    assert captured == trees.tree_of(base) and trees.entries(captured)["vendor/library"].mode == SUBMODULE
