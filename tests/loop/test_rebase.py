"""`school rebase`, and what a student sees of earlier work."""

import pytest

from school_actions.audit.students import FIXES, MENDS, PROJECT, SPOILS, VERIFY, ends, writes
from school_actions.host.git import Git
from school_actions.repo.merging import merge, unresolved
from school_actions.repo.trees import Trees
from tests.support.loop import config_file, judge, local_school
from tests.support.repos import commit, git, make_repo

THEIRS = PROJECT["calc.py"].replace("len(values)", "len(values)  # theirs")
RESOLVES = writes("calc.py", THEIRS.replace("//", "/")) + ends("done", "resolved")


def published(tmp_path, script, files=None, **config):
    files = {**PROJECT, "pyproject.toml": "", "tests/test_calc.py": "", **(files or {})}
    local = local_school(tmp_path, {"ada": script}, files, verify=VERIFY, **config)
    ran = local.run()
    assert ran.data["state"] == "done", ran.data
    return local, ran.data["task"], ran.data["branch"]


def test_a_merge_follows_renames_and_names_every_kind_of_conflict(tmp_path):
    text = "".join(f"line {n}\n" for n in range(20))
    start = {"moved": text, "both": "a\n", "deleted": "a\n", "image": b"\0a", "log": "a\n"}
    repo = make_repo(tmp_path / "repo", {**start, ".gitattributes": "log merge=union\n"})
    fork = git(repo, "rev-parse", "HEAD")
    base = commit(repo, {"moved": None, "new": text, "both": "b\n", "deleted": "b\n", "image": b"\0b", "log": "a\nb\n"})
    git(repo, "checkout", "-q", "--detach", fork)
    change = commit(repo, {"moved": text + "end\n", "both": "c\n", "deleted": None, "image": b"\0c", "log": "a\nc\n"})
    trees = Trees(Git(repo), tmp_path / "git")
    merged = merge(trees, fork, base, change)
    assert merged.conflicts == ("both", "deleted", "image")
    assert unresolved(trees, merged.tree, merged.conflicts) == ["both"]
    kept = [trees.read(merged.tree, path) for path in ("new", "log", "deleted", "image")]
    assert kept == [f"{text}end\n".encode(), b"a\nb\nc\n", b"b\n", b"\0b"]


@pytest.mark.large
def test_a_clean_rebase_meets_the_gate_and_pays_no_student_or_judge(tmp_path):
    local, task, branch = published(tmp_path, FIXES, judges={"cto": judge(), "coo": judge()})
    assert (local("rebase", task).code, len(local.rows())) == (0, 1)
    veto = judge({"severity": "HIGH", "summary": "A judge was asked."})
    tip = commit(local.repo, config_file({"ada": "exit 1"}, verify=VERIFY, judges={"cto": veto, "coo": veto}))
    ran = local("rebase", task)
    assert (ran.code, ran.outcomes, git(local.repo, "rev-parse", f"{branch}^")) == (0, ["accepted"], tip)
    assert [row["score"] is None for row in local.rows()] == [False, True]


@pytest.mark.large
def test_markers_that_a_student_leaves_are_refused_and_it_sees_them_and_its_last_patch(tmp_path):
    notes = writes("NOTES.md", "ours\n")
    script = f"""
if grep -q '^+first try' "$SCHOOL_BRIEF"; then\n{notes}{RESOLVES}
elif grep -q '^<<<<<<<' calc.py && grep -q NOTES.md "$SCHOOL_BRIEF"; then\necho first try >> NOTES.md\n{RESOLVES}
else\n{notes}{FIXES}fi"""
    local, task, branch = published(tmp_path, script, {"NOTES.md": "start\n"})
    tip = commit(local.repo, {"calc.py": THEIRS, "NOTES.md": "theirs\n"})
    ran = local("rebase", task)
    assert (ran.outcomes, "NOTES.md" in ran.data["attempts"][0]["summary"]) == (["rejected", "accepted"], True)
    assert git(local.repo, "rev-parse", f"{branch}^") == tip
    assert "# theirs" in git(local.repo, "show", f"{branch}:calc.py")


@pytest.mark.large
def test_a_clean_merge_that_breaks_goes_to_a_student_and_a_persons_commit_is_never_rewritten(tmp_path):
    whole = "import unittest\nfrom calc import mean\n\n\nclass Whole(unittest.TestCase):\n    def test_whole(self):\n"
    whole += "        self.assertIsInstance(mean([2, 4]), int)\n"
    keeps_ints = "sed -i 's|return sum.*|m = sum(values) / len(values); return int(m) if m == int(m) else m|' calc.py\n"
    script = f'if grep -q test_whole "$SCHOOL_BRIEF"; then\n{keeps_ints}{ends("done", "ok")}else\n{FIXES}fi'
    local, task, branch = published(tmp_path, script)
    git(local.repo, "switch", "-q", branch)
    theirs = commit(local.repo, {"NOTES.md": "By hand.\n"})
    git(local.repo, "switch", "-q", "main")
    tip = commit(local.repo, {"test_whole.py": whole})
    ran = local("rebase", task)
    assert (ran.code, ran.outcomes) == (0, ["rejected", "accepted"])
    assert git(local.repo, "log", "-1", "--format=%P", branch).split() == [theirs, tip]
    assert local("report").data["students"][0]["attempts"] == 2


@pytest.mark.large
def test_a_fix_round_sees_the_change_as_a_diff_and_leaves_a_lesson_that_reject_withdraws(tmp_path):
    revises = writes("NOTES.md", "A mean.\n") + ends("done", "Describe the mean in the notes")
    script = f"if grep -q '^+.*sum(values) / len' \"$SCHOOL_BRIEF\"; then\n{revises}else\n{FIXES}fi"
    local, task, branch = published(tmp_path, script, publish={"sign_off": "Ada L <ada@example.org>"})
    assert local("fix", task, "Always describe it in the notes.").outcomes == ["accepted"]
    made = git(local.repo, "log", "-1", "--format=%an%n%B", branch).splitlines()
    assert made[:2] + made[-1:] == ["Ada L", "Describe the mean in the notes", "Signed-off-by: Ada L <ada@example.org>"]
    assert "Always describe it" in local("context", "--issue-file", local.issue).stdout
    local("reject", task)
    assert local("context", "--issue-file", local.issue).data["layers"]["archival"] == []


@pytest.mark.large
def test_the_brief_begins_with_the_issue_and_has_no_colour_codes(tmp_path):
    loud = 'printf \'\\nprint("\\\\033[31mred\\\\033[0m")\\nraise SystemError("\\\\033[1mbold")\\n\' >> calc.py\n'
    clean = (
        """head -n 1 "$SCHOOL_BRIEF" | grep -q 'The issue' && ! grep -v '^+' "$SCHOOL_BRIEF" | grep -qE '\\[[0-9]+m'"""
    )
    script = f'if grep -q bold "$SCHOOL_BRIEF" && {clean}; then\n{MENDS}else\n{SPOILS}{loud}fi\n{ends("done", "ok")}'
    published(tmp_path, script)
