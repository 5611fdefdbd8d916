"""A student edits the manifest, and the project's own tool renews the lock file from the real index."""

import pytest

from school_actions.project.environment import prepare
from school_actions.project.locks import with_fresh_locks
from tests.languages.test_new_dependency import CRATE, MODULE
from tests.languages.test_node_projects import FIX, OLD, locked
from tests.languages.test_node_workspaces import manifest
from tests.support.loop import local_school, script
from tests.support.repos import commit, git, make_context, tree_with
from tests.support.students import DONE, Classroom

pytestmark = pytest.mark.large
NPM = "npm install --package-lock-only"
PYPROJECT = '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = [%s]\n'
PYTHON = {"pyproject.toml": PYPROJECT % '"six"', "test_a.py": ""}, {"pyproject.toml": PYPROJECT % '"six", "iniconfig"'}
USES_PFLAG = {
    "go.mod": MODULE + "\nrequire github.com/spf13/pflag v1.0.5\n",
    "a.go": 'package a\n\nimport _ "github.com/spf13/pflag"\n',
}


def needing(**needs):
    return {"package.json": manifest("one", {"test": "node --test"}, dependencies={"ms": "2.1.3", **needs})}


NODE = needing() | OLD, needing(once="1.4.0")
CASES = {  # the base, the change, the command that locks the base, the lock file, and what it must gain
    "pnpm": (*NODE, "npx -y pnpm@10 install --lockfile-only", "pnpm-lock.yaml", "wrappy"),
    "yarn": (*NODE, "npx -y yarn@1 install", "yarn.lock", "wrappy"),
    "bun": (*NODE, "npx -y bun@1 install --lockfile-only", "bun.lock", "wrappy"),
    "uv": (*PYTHON, "uv lock", "uv.lock", "iniconfig"),
    "poetry": (*PYTHON, "uv tool run poetry lock", "poetry.lock", "iniconfig"),
    "rust": (
        {"Cargo.toml": CRATE, "src/lib.rs": ""},
        {"Cargo.toml": CRATE + 'semver = "1"\n'},
        "cargo generate-lockfile",
        "Cargo.lock",
        "semver",
    ),
    "go": ({"go.mod": MODULE, "a.go": "package a\n"}, USES_PFLAG, "touch go.sum", "go.sum", "pflag v1.0.5 h1:"),
}


@pytest.mark.parametrize("tool", CASES)
def test_the_lock_file_gains_the_dependency_and_nothing_else_changes(tmp_path, tool):
    files, change, command, lock, gained = CASES[tool]
    ctx = make_context(tmp_path, locked(tmp_path / "locking", files, command, lock))
    patched = tree_with(ctx, change)
    tree, notes = with_fresh_locks(ctx, patched)
    assert [change.path for change in ctx.trees.changes(patched, tree)] == [lock], notes
    assert gained in ctx.trees.read(tree, lock).decode()
    assert with_fresh_locks(ctx, tree) == (tree, [])


def test_a_package_that_does_not_exist_leaves_the_patch_as_it_is_with_a_note(tmp_path):
    ctx = make_context(tmp_path, locked(tmp_path / "locking", NODE[0], NPM, "package-lock.json"))
    patched = tree_with(ctx, needing(once="999.0.0"))
    tree, (note,) = with_fresh_locks(ctx, patched)
    assert (tree, "No lock file could be renewed" in note) == (patched, True)


def test_through_the_loop_and_a_rebase_whose_only_conflict_is_the_lock_file(tmp_path):
    def project(name, **needs):
        text = needing(**needs)["package.json"].replace(", ", ",\n\n\n")
        return locked(tmp_path / name, {"package.json": text}, NPM, "package-lock.json")

    ours = {"package.json": project("ours", once="1.4.0", wrappy="1.0.2")["package.json"]}
    adds = script(FIX | ours, status="") + f"\nschool-check && {DONE}"
    ada = f"if grep -q '^<<<<<<<' package-lock.json; then {DONE}; else\n{adds}\nfi"
    local = local_school(tmp_path, {"ada": ada}, project("base", wrappy="1.0.2") | OLD, verify={"test": "npm test"})
    ran = local.run()
    assert ran.outcomes == ["accepted"], ran.data
    lock = f"{ran.data['branch']}:package-lock.json"
    assert "node_modules/once" in git(local.repo, "show", lock)
    theirs = git(local.repo, "show", "main:package-lock.json").replace('"wrappy": "1.0.2"', '"wrappy":  "1.0.2"')
    commit(local.repo, {"package-lock.json": theirs + "\n"})
    again = local("rebase", ran.data["task"])
    assert (again.outcomes, local.task(ran.data["task"])["attempts"][-1]["claim"]["regate"]) == (["accepted"], False)
    assert "node_modules/once" in git(local.repo, "show", lock)


def test_the_briefs_test_command_works_where_npm_test_would_install(tmp_path):
    scripts = {"pretest": "npm ci", "test": "node --test", "posttest": "npm audit"}
    files = {"package.json": manifest("one", scripts, dependencies={"ms": "2.1.3"}), **OLD}
    follows = """command=$(sed -n 's/.*tests run with `\\(.*\\)`\\./\\1/p' "$SCHOOL_BRIEF")"""
    ada = f'{follows}; ! npm test && sh -c "$command" | grep "pass 1" && {DONE}'
    room = Classroom(tmp_path, ada, files=locked(tmp_path / "locking", files, NPM, "package-lock.json"))
    assert room.attempt(prepare).ending == "done", room.work.message
