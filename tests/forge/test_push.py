"""Both forges publish exactly the proposed tree, once, and never over a person's commits."""

from dataclasses import replace

import pytest

from school_actions.forge.base import BranchMoved, ForgeError, Refused
from school_actions.forge.local import LocalForge
from school_actions.repo.trees import EXECUTABLE, SUBMODULE, SYMLINK, Entry
from tests.support.github.hub import ADMIN
from tests.support.repos import commit, git, write

both = pytest.mark.parametrize("signed", [False, True], ids=["git", "signed"])


@both
@pytest.mark.parametrize("branch", ["feat/検索", "fix/#42-login"])
def test_any_name_that_git_allows(hub, forge, proposal, branch, signed):
    first = forge.push(proposal({"a": b"1"}, branch, signed=signed))
    assert hub.tip(branch) == first
    assert forge.propose(branch, "main", "Title", "Body", False).head_branch == branch
    assert forge.compare_url("main", branch).isascii()
    assert "#" not in forge.compare_url("main", branch)


def test_a_name_that_git_does_not_allow(forge, proposal):
    with pytest.raises(Refused, match="does not allow"):
        forge.push(proposal({"a": b"1"}, "a..b"))


def test_a_shallow_clone_publishes_after_the_base_has_moved(hub, forge, proposal, trees):
    base = hub.tip("main")
    newer = hub.push("main", {"other.py": "x = 1\n"})
    head = forge.push(proposal({"a": b"1"}))
    assert hub.git("rev-parse", f"{head}^") == base
    assert hub.tip("main") == newer


@both
def test_our_own_branch_is_replaced_and_a_repeat_changes_nothing(hub, forge, proposal, signed):
    first = forge.push(proposal({"a": b"1"}, signed=signed))
    second = proposal({"a": b"2"}, lease=first, signed=signed)
    head = forge.push(second)
    assert hub.read("school/1", "a") == "2"
    assert forge.push(second) == forge.push(replace(second, lease=head)) == hub.tip("school/1") == head


@both
def test_a_persons_commit_is_never_erased(hub, forge, proposal, signed):
    first = forge.push(proposal({"a": b"1"}, signed=signed))
    theirs = hub.push("school/1", {"b": "mine"})
    for lease in (first, None):
        with pytest.raises(BranchMoved):
            forge.push(proposal({"a": b"2"}, lease=lease, signed=signed))
    assert hub.tip("school/1") == theirs


@both
def test_a_person_pushes_between_our_look_and_our_push(hub, forge, proposal, signed):
    first = forge.push(proposal({"a": b"1"}, signed=signed))
    hub.fail("POST", "git-receive-pack|graphql", lambda: hub.push("school/1", {"b": "mine"}))
    with pytest.raises(BranchMoved):
        forge.push(proposal({"a": b"2"}, lease=first, signed=signed))
    assert hub.read("school/1", "b") == "mine"


@both
@pytest.mark.parametrize("fault", ["lost", 502])
def test_a_push_survives_a_fault(hub, forge, proposal, signed, fault):
    hub.fail("POST", "git-receive-pack|/git/refs", fault)
    assert forge.push(proposal({"a": b"1"}, signed=signed)) == hub.tip("school/1")
    assert hub.faults[0].times == 0


def test_a_push_gives_up_without_blaming_a_person(hub, forge, proposal):
    hub.fail("GET", "info/refs", 503, times=99)
    with pytest.raises(ForgeError, match="4 tries") as caught:
        forge.push(proposal({"a": b"1"}))
    assert not isinstance(caught.value, Refused)


def test_a_workflow_file_is_refused_by_name(hub, forge, proposal):
    change = proposal({".github/workflows/ci.yml": b"on: push\n"})
    with pytest.raises(Refused, match=r"\.github/workflows/ci\.yml.*a person must apply"):
        forge.push(change)
    assert hub.tip("school/1") is None
    assert hub.forge(hub.token(ADMIN, "alice")).push(change) == hub.tip("school/1")


def test_a_token_that_may_only_read(hub, proposal):
    token = hub.token({"contents": "read"})
    with pytest.raises(Refused, match="contents: write") as caught:
        hub.forge(token).push(proposal({"a": b"1"}))
    assert token not in str(caught.value)


def test_a_signed_commit_has_the_very_tree(hub, forge, proposal, trees):
    def blob(data):
        return trees.git.text("hash-object", "-w", "--stdin", stdin=data)

    files = {
        "calc.py": None,
        "calc.py/inner.py": b"x = 1\r\n",
        "logo.png": b"\x89PNG\0\xff",
        "empty": b"",
        "run.sh": Entry(EXECUTABLE, blob(b"#!/bin/sh\n")),
        "README.md": Entry(EXECUTABLE, blob(b"Hello\n")),
        "link": Entry(SYMLINK, blob(b"run.sh")),
        "vendor": Entry(SUBMODULE, "1" * 40),
        **{f"docs/{number}é.md": b"text" for number in range(40)},
    }
    change = proposal(files, signed=True)
    head = forge.push(change)
    assert head in hub.signed
    assert hub.git("rev-parse", f"{head}^{{tree}}") == trees.tree_of(change.commit)
    assert len(hub.api_calls) == 5


def test_a_signed_commit_on_top_of_our_last(hub, forge, proposal, trees):
    first = forge.push(proposal({"a": b"1"}, signed=True))
    trees.user.fetch(forge.remote, first)
    second = forge.push(proposal({"a": b"2"}, lease=first, signed=True, parent=first))
    assert hub.git("rev-parse", "school/1", "school/1^").split() == [second, first]


def test_another_tree_is_never_published(hub, forge, proposal, monkeypatch):
    monkeypatch.setattr("tests.support.github.git_api._blob", lambda hub, data: hub.git("rev-parse", "main:calc.py"))
    with pytest.raises(Refused, match="where the gate tested"):
        forge.push(proposal({"a": b"1"}, signed=True))
    assert hub.tip("school/1") is None


def test_there_is_no_quiet_fallback_to_an_unsigned_commit(hub, proposal):
    with pytest.raises(Refused, match="did not sign"):
        hub.forge(hub.token(who="alice")).push(proposal({"a": b"1"}, signed=True))
    assert hub.tip("school/1") is None


def test_the_users_hooks_never_run(forge, proposal, trees, tmp_path):
    names = ("pre-push", "pre-commit", "pre-receive", "update", "reference-transaction")
    write(trees.user_git_dir, {f"hooks/{name}": f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n" for name in names})
    for each in (forge, LocalForge(trees.user)):
        each.push(proposal({"a": b"1"}))
    assert not (tmp_path / "ran").exists()


def test_locally_the_work_becomes_a_branch_and_nothing_else_changes(proposal, trees):
    app, local = trees.user.folder, LocalForge(trees.user)
    first = local.push(proposal({"a": b"1"}))
    second = proposal({"a": b"2"}, lease=first)
    assert local.push(second) == local.push(second) == second.commit
    git(app, "fsck", "--connectivity-only")
    assert git(app, "show", "school/1:a") == "2"
    assert git(app, "status", "--porcelain", "--branch") == "## main...origin/main"


def test_locally_a_checked_out_or_changed_branch_is_left_alone(proposal, trees, tmp_path):
    app, local = trees.user.folder, LocalForge(trees.user)
    first = local.push(proposal({"a": b"1"}))
    git(app, "worktree", "add", "-q", str(tmp_path / "other"), "school/1")
    with pytest.raises(Refused, match="checked out"):
        local.push(proposal({"a": b"2"}, lease=first))
    theirs = commit(tmp_path / "other", {"b": "mine"})
    with pytest.raises(BranchMoved):
        local.push(proposal({"a": b"2"}, lease=first))
    assert git(app, "rev-parse", "school/1") == theirs
