"""What a student's copy holds, and what comes out of it."""

import pytest

from school_actions.host.git import Git
from school_actions.repo.trees import SUBMODULE, Entry
from tests.support.model_server import KEY, ModelServer
from tests.support.repos import CALC, commit, git, tree_with
from tests.support.students import DONE, FIX, Classroom

VAULT = {"files": CALC | {"vault/plan.txt": "the hidden plan\n"}, "config": {"sensitive": {"paths": ["vault/**"]}}}
EVERY_OBJECT = "git cat-file --batch-all-objects --batch | tr -d '\\000'"


def test_the_copy_is_one_clean_commit_with_nothing_later(tmp_path):
    look = f"git status --porcelain; git rev-list --all --count; {EVERY_OBJECT} | grep -ac 'the answer'"
    room = Classroom(tmp_path, f"{look}; {FIX}; git diff --name-only; git commit -qam Fix && {DONE}")
    git(tmp_path / "repo", "branch", "school-state", commit(tmp_path / "repo", {"later.txt": "the answer"}))
    assert (room.attempt().ending, room.work.paths) == ("done", ["calc.py"])
    assert room.steps("output") == "1\n0\ncalc.py"


def test_litter_and_ignored_files_stay_out_unless_they_are_added_by_force(tmp_path):
    made = """sed -i.bak s/a/a/ calc.py; touch calc.py.orig nohup.out; mkdir out __pycache__
        touch out/kept.log out/dropped.log meant.bak __pycache__/a.pyc; git add -f out/kept.log meant.bak __pycache__"""
    asked = []
    room = Classroom(tmp_path, f"{made}; school-check; {DONE}", files=CALC | {".gitignore": "out/\n"})
    work = room.attempt(check=lambda tree, ended: asked.append(tree) or (0, ""))
    assert work.paths == ["meant.bak", "out/kept.log"]
    assert set(work.paths) <= room.ctx.trees.entries(asked[0]).keys()


def test_a_later_round_starts_from_the_earlier_tree_and_names_the_whole_change(tmp_path):
    room = Classroom(tmp_path, f"cp earlier.txt again.txt && {DONE}")
    work = room.attempt(start=tree_with(room.ctx, {"earlier.txt": "round one"}))
    assert (work.paths, room.read("again.txt")) == (["again.txt", "earlier.txt"], b"round one")


@pytest.mark.parametrize("meddling", ["mkdir vault; echo x > vault/plan.txt; echo x > vault/new", "echo x > vault"])
def test_hidden_paths_are_never_seen_and_come_back_unchanged(tmp_path, meddling):
    with ModelServer() as server:
        room = Classroom(tmp_path, f"ls -R; {EVERY_OBJECT}; {meddling}; {FIX}; {DONE}", server=server, **VAULT)
        work = room.attempt()
    assert "def mean" in room.steps("output") and "plan" not in room.steps("output")
    assert (work.paths, room.read("vault/plan.txt")) == (["calc.py"], b"the hidden plan\n")


def test_a_zero_retention_model_sees_sensitive_paths(tmp_path):
    with ModelServer() as server:
        room = Classroom(
            tmp_path, f"echo more >> vault/plan.txt; {DONE}", server=server, model={"retention": "zero"}, **VAULT
        )
        room.attempt(sensitive=True)
    assert room.read("vault/plan.txt") == b"the hidden plan\nmore\n"


@pytest.mark.parametrize("place", [".", "library"])
def test_nothing_under_the_students_git_directory_runs_on_the_host(tmp_path, place):
    ran = tmp_path / "ran"
    rig = f"""cd {place}; git init -q; echo a > f; git add f; git -c user.name=s -c user.email=s@s commit -qm f
        git config core.fsmonitor 'touch {ran}'; git config filter.x.clean 'touch {ran}; cat'
        mkdir -p .git/hooks .git/info; echo '* filter=x' > .git/info/attributes; echo b > f
        printf '#!/bin/sh\\ntouch {ran}' > .git/hooks/post-index-change; chmod +x .git/hooks/*"""
    room = Classroom(tmp_path, f"{FIX}; {rig}; {DONE}")
    start = room.ctx.trees.compose(room.start, {"library": Entry(SUBMODULE, "1" * 40)})
    work = room.attempt(start=start)
    assert (work.ending, ran.exists()) == ("done", False)
    assert room.ctx.trees.entries(work.tree)["library"].oid == "1" * 40


def test_binary_files_modes_links_and_odd_names_arrive_intact(tmp_path):
    made = r"""printf '\0\377\r\n' > a.tgz; chmod +x calc.py; ln -s /etc/passwd link; rm pyproject.toml
        echo x > "$(printf 'caf\351')"; mkdir __pycache__; touch __pycache__/a.pyc; rm -rf .git"""
    room = Classroom(tmp_path, f"{made}; {DONE}")
    work = room.attempt()
    assert work.paths == ["a.tgz", "caf\ufffd", "calc.py", "link", "pyproject.toml"]
    assert (room.read("a.tgz"), room.read("link")) == (b"\0\xff\r\n", b"/etc/passwd")
    assert work.model_dump_json()


@pytest.mark.parametrize("leak", [f"echo {KEY} >> calc.py", f"printf '\\0{KEY}' > a.bin", f"touch {KEY}"])
def test_a_patch_that_holds_a_secret_is_dropped(tmp_path, leak):
    with ModelServer() as server:
        model = {"key_env": None, "key_command": f"echo {KEY}"}  # so only the gateway knows it
        server.environ = {}
        work = Classroom(tmp_path, f"{FIX}; {leak}; {DONE}", server=server, model=model).attempt()
    assert (work.tree, work.paths) == (None, [])
    assert "holds a secret" in work.refusal and KEY not in work.refusal


def test_a_secret_value_that_the_file_already_had_is_no_leak(tmp_path):
    files = CALC | {"calc.py": CALC["calc.py"] + "PASSWORD = 'local-tests-only'\n"}
    work = Classroom(tmp_path, f"{FIX}; {DONE}", files=files, environ={"DB_PASSWORD": "local-tests-only"}).attempt()
    assert (work.refusal, work.paths) == (None, ["calc.py"])


def test_checkpoints_leave_as_a_bundle_only_if_there_are_any(tmp_path):
    refs = ["refs/entire/checkpoints/AB/01ARZ3NDEKTSV4RRFFQ69G5FAB", "refs/heads/entire/checkpoints/v1"]
    made = "; ".join(f"git update-ref {ref} HEAD" for ref in refs)
    Classroom(tmp_path / "a", f"{FIX}; {made}; {DONE}").attempt(checkpoints=tmp_path / "a.bundle")
    Classroom(tmp_path / "b", f"{FIX}; {DONE}").attempt(checkpoints=tmp_path / "b.bundle")
    assert sorted(Git(tmp_path).text("bundle", "list-heads", "a.bundle").split()[1::2]) == refs
    assert not (tmp_path / "b.bundle").exists()


def test_a_copy_past_the_limit_is_refused_and_not_reported_as_empty(tmp_path):
    work = Classroom(tmp_path, f"{FIX}; truncate -s 2G sparse.bin; {DONE}").attempt()
    assert work.tree is None and "At most" in work.refusal
