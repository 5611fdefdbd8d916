"""A copy is what a clone would be: attributes, LFS contents, a repository with a tag. Partial clones give one too."""

import pytest

from school_actions.core.errors import SchoolError
from school_actions.host.git import Git, Remote
from school_actions.project.environment import prepare
from school_actions.repo.trees import Trees
from tests.project.running import sh
from tests.support.lfs_server import serving_lfs
from tests.support.repos import commit, git, make_context, make_repo, write

OTHER = {"verify": {"test": "./check"}}
ATTRIBUTES = "*.csv text eol=crlf\n*.ini working-tree-encoding=UTF-16LE-BOM\n*.id ident\n*.sh filter=evil\n"
CONVERTED = {
    ".gitattributes": ATTRIBUTES,
    "a.csv": b"1\r\n",
    "b.ini": "é\n".encode("utf-16"),
    "c.id": "$Id$\n",
    "deep/.gitattributes": "*.csv eol=lf\n",
    "deep/d.csv": b"2\r\n",
}


def opened(repo):
    return Trees(Git(repo), repo.with_name(f"{repo.name}.own")), git(repo, "rev-parse", "HEAD")


def files_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_files_go_out_and_come_back_as_they_do_in_a_clone(tmp_path):
    repo = make_repo(tmp_path / "repo", CONVERTED)
    git(tmp_path, "clone", "-q", "repo", "clone")
    trees, base = opened(repo)
    trees.checkout(base, tmp_path / "copy")
    assert files_of(tmp_path / "copy") == files_of(tmp_path / "clone")
    assert trees.capture(tmp_path / "copy", base) == trees.tree_of(base)
    edits = {"a.csv": b"3\r\n", "new/e.csv": b"4\r\n", "b.ini": "ü\n".encode("utf-16")}
    write(tmp_path / "copy", edits)
    expected = git(tmp_path / "clone", "rev-parse", commit(tmp_path / "clone", edits) + "^{tree}")
    assert trees.capture(tmp_path / "copy", base) == expected


def test_a_file_that_was_never_normalised_or_a_students_attributes_change_nothing_else(tmp_path):
    repo = make_repo(tmp_path / "repo", {"old.csv": b"1\r\n"})
    write(repo, {".gitattributes": ATTRIBUTES})
    git(repo, "add", ".gitattributes")
    git(repo, "commit", "-qm", "Attributes")
    trees, base = opened(repo)
    trees.checkout(base, tmp_path / "copy")
    write(tmp_path / "copy", {".gitattributes": "*.py working-tree-encoding=UTF-16LE\n", "new.py": "a\n"})
    left = trees.capture(tmp_path / "copy", base)
    assert [change.path for change in trees.changes(base, left)] == [".gitattributes", "new.py"]
    assert trees.read(left, "new.py") == b"a\n"


def test_attributes_that_git_cannot_follow_leave_the_files_as_they_are(tmp_path):
    trees, base = opened(make_repo(tmp_path / "repo", {"a": "1\n"}))
    tree = trees.compose(base, {".gitattributes": b"a working-tree-encoding=none-such filter=lfs\n"})
    trees.checkout(tree, tmp_path / "copy")
    assert (tmp_path / "copy/a").read_text() == "1\n"


def test_no_filter_but_lfs_runs(tmp_path):
    repo = make_repo(tmp_path / "repo", {**CONVERTED, "run.sh": "true\n"})
    for way in ("clean", "smudge"):
        git(repo, "config", f"filter.evil.{way}", f"touch {tmp_path}/ran")
    trees, base = opened(repo)
    trees.checkout(base, tmp_path / "copy")
    write(tmp_path / "copy", {"run.sh": "false\n"})
    assert trees.read(trees.capture(tmp_path / "copy", base), "run.sh") == b"false\n"
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def lfs(tmp_path, monkeypatch):
    """A bare origin with one file in LFS, and a function that clones it without that file's content."""
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    first = make_repo(tmp_path / "first", {"a": ""})
    git(first, "lfs", "install", "--local")
    commit(first, {".gitattributes": "*.dat filter=lfs -text\n", "big.dat": b"\0real"})
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "origin.git")
    git(first, "remote", "add", "origin", f"file://{tmp_path}/origin.git")
    git(first, "push", "-q", "origin", "main")

    def clone(name):
        git(tmp_path, "clone", "-q", f"file://{tmp_path}/origin.git", name)
        return opened(tmp_path / name)

    return clone


def test_lfs_contents_reach_a_copy_and_a_students_reach_another_job_and_the_server(lfs, tmp_path):
    trees, base = lfs("attempt")
    trees.checkout(base, tmp_path / "copy")
    assert (tmp_path / "copy/big.dat").read_bytes() == b"\0real"
    assert trees.capture(tmp_path / "copy", base) == trees.tree_of(base)
    write(tmp_path / "copy", {"big.dat": b"\0changed"})
    tree = trees.capture(tmp_path / "copy", base)
    assert trees.read(tree, "big.dat").startswith(b"version https://git-lfs")

    later, _ = lfs("record")
    assert later.apply(base, trees.diff(base, tree)) == tree
    later.lfs.upload(Remote(f"file://{tmp_path}/origin.git"), later.diff(base, tree))
    person, _ = lfs("person")
    person.checkout(person.apply(base, trees.diff(base, tree, binary=False)), tmp_path / "theirs")
    assert (tmp_path / "theirs/big.dat").read_bytes() == b"\0changed"


def test_the_jobs_token_reaches_the_lfs_server(lfs, tmp_path):
    without, base = lfs("job")
    hooks = set((tmp_path / "job/.git/hooks").iterdir())
    with serving_lfs(b"\0real", authorization="Basic token") as (url, _):
        git(tmp_path / "job", "remote", "set-url", "origin", url)
        trees = Trees(without.user, tmp_path / "own", Remote(url, "Authorization: Basic token"))
        assert [each.missing_from_lfs(base) for each in (without, trees)] == [["big.dat"], []]
    assert set((tmp_path / "job/.git/hooks").iterdir()) == hooks and not git(tmp_path / "job", "status", "--porcelain")


def test_lfs_content_that_cannot_be_had_is_named(tmp_path):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 3\n"
    ctx = make_context(tmp_path, {".gitattributes": "*.dat filter=lfs\n", "big.dat": pointer}, OTHER)
    [note] = prepare(ctx).notes
    assert note.code == "lfs-missing" and "big.dat" in note.message


def test_a_copy_is_a_clean_repository_of_one_commit_with_the_bases_tag(tmp_path):
    config = {"verify": {"test": "./check", "setup": "git describe > made"}}
    ctx = make_context(tmp_path, {**CONVERTED, "vault/key": "hidden"}, config)
    git(ctx.trees.user.folder, "tag", "v1.2")
    script = "cat made; git status --porcelain; git fsck; git rev-list --count HEAD"
    script += "; git cat-file --batch-all-objects --batch"
    said = sh(prepare(ctx), script, ctx.trees.without(ctx.base, ["vault/**"]))
    assert said.splitlines()[:2] == ["v1.2", "1"] and "hidden" not in said


def test_a_shallow_clone_takes_the_remotes_highest_version_as_its_tag(tmp_path):
    origin = make_repo(tmp_path / "origin", {"a": ""})
    for tag in ("v1.9", "v1.10", "nightly"):
        git(origin, "tag", tag)
    head = commit(origin, {})
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{origin}", "clone")
    assert Trees(Git(tmp_path / "clone"), tmp_path / "own", Remote(str(origin))).tags(head) == ["v1.10"]


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_what_a_commit_needs(tmp_path, kind):
    origin = make_repo(tmp_path / "origin", {"dir/a": "oldest"})
    oldest, old = git(origin, "rev-parse", "HEAD"), commit(origin, {"dir/a": "old", "dir/b": "b"})
    commit(origin, {"dir/a": "new", "dir/b": None})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", f"--filter={kind}", f"file://{origin}", "clone")
    trees, _ = opened(tmp_path / "clone")
    trees.checkout(old, tmp_path / "copy")
    assert files_of(tmp_path / "copy") == {"dir/a": b"old", "dir/b": b"b"}
    origin.rename(tmp_path / "gone")
    with pytest.raises(SchoolError, match="partial clone"):
        trees.read(oldest, "dir/a")
