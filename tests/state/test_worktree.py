"""A person has the state branch checked out, to edit lessons, while the school goes on writing."""

import pytest

from school_actions.runtime.school import open_school
from school_actions.state.branch import AHEAD
from tests.support.repos import commit, git, make_repo

NOTE, ROW = "data/consolidation/note.md", "data/row.txt"


@pytest.fixture
def state(tmp_path):
    with open_school(make_repo(tmp_path / "repo", {"a": "a"}), {}) as school:
        write(school.state, {NOTE: "first", ROW: "first", "data/consolidation/old.md": "old"})
        git(school.user.folder, "worktree", "add", "-q", str(tmp_path / "tree"), "school-state")
        yield school.state


def write(state, files):
    state.update("A write", lambda changes: [changes.write(path, text) for path, text in files.items()])


def test_neither_sides_work_is_lost_and_the_worktree_is_left_alone(state, tmp_path):
    tree = tmp_path / "tree"
    write(state, {"data/hold.json": '{"reason": "stop"}', NOTE: "school", ROW: "school"})
    assert git(tree, "status", "--porcelain") == ""
    (tree / "data/consolidation/old.md").unlink()
    commit(tree, {NOTE: "person", ROW: "person", "data/consolidation/new.md": "new"})
    for _ in range(2):
        now = state.read()
        assert (now.read(NOTE), now.read(ROW)) == (b"person", b"school") and now.read("data/hold.json")
        assert now.names("data/consolidation") == ["data/consolidation/new.md", NOTE]
        write(state, {"data/more.txt": "more"})
    git(tree, "merge", "-q", "--ff-only", AHEAD)
    assert (tree / "data/hold.json").exists()


def test_the_branch_catches_up_once_it_is_free(state, tmp_path):
    write(state, {ROW: "second"})
    git(state.git.folder, "worktree", "remove", str(tmp_path / "tree"))
    write(state, {"data/more.txt": "more"})
    assert git(state.git.folder, "show", f"school-state:{ROW}") == "second"
    assert state.git.find_commit(AHEAD) is None


def test_the_person_is_told(state):
    said = []
    with open_school(state.git.folder, {}, said.append):
        assert f"git merge {AHEAD}" in said[0]
