import shlex
import subprocess

import pytest

from school_actions.cli.inputs import read_patch
from school_actions.core.errors import InputError
from tests.support.loop import FIXES, PROGRAM, environment, local_school, school
from tests.support.repos import CALC, CALC_FIX, commit, git, make_context, make_repo, tree_with, write


def one_line(ran, *words):
    assert (ran.code, len(ran.stderr.strip().splitlines())) == (2, 1), ran.stderr
    assert [word for word in words if word not in ran.stderr] == []


def test_bad_usage_and_input_get_one_line_and_exit_2(tmp_path):
    local = local_school(tmp_path, {"ada": FIXES})
    one_line(school("run"), "--issue-file")
    one_line(school("--json", "report"), "after the command")
    one_line(school("report", "--repo", tmp_path / "absent"), "absent")
    one_line(school("verify", "--base", "main", "--repo", tmp_path), "git repository")
    one_line(local("verify", "--base", "no-such-ref"), "no-such-ref")
    one_line(local("verify", "--base", "main", "--head", "no-such-head"), "no-such-head")
    one_line(local("verify", "--base", "main", "--patch", tmp_path / "absent.diff"), "absent.diff")
    one_line(local("run", "--issue-file", tmp_path / "absent.md"), "absent.md")
    one_line(local("run", "--issue", "3"), "GITHUB_TOKEN")
    one_line(local("retry", "../x"), "not the id of a task")
    one_line(local("retry", "no-such-task"), "no-such-task")
    commit(local.repo, {".github/school.yml": "limits: {paralel: 2}"})
    typo = local.run()
    one_line(typo, ".github/school.yml", "paralel", "`parallel`")
    assert "paralel" in typo.data["error"]
    assert "school-state" not in git(local.repo, "branch")


def test_verify_takes_the_working_tree_a_patch_or_a_head(tmp_path):
    local = local_school(tmp_path, {})
    write(local.repo, CALC_FIX)
    status = git(local.repo, "status", "--porcelain")
    ran = local("verify", "--base", "main")
    assert (ran.code, ran.data["verdict"], ran.data["fail_to_pass"]) == (
        0,
        "verified",
        ["tests/test_mean.py::test_fraction"],
    )
    assert git(local.repo, "status", "--porcelain") == status

    (tmp_path / "fix.diff").write_text(git(local.repo, "diff") + "\n")
    assert local("verify", "--base", "main", "--patch", tmp_path / "fix.diff").code == 3

    git(local.repo, "switch", "-qc", "feat/検索")
    commit(local.repo, {"calc.py": "def add(:\n"})
    summary = tmp_path / "summary.md"
    failed = local(
        "verify",
        "--base",
        "main",
        "--head",
        "feat/検索",
        env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)},
    )
    assert (failed.code, failed.data["verdict"]) == (1, "failed")
    assert "::error file=calc.py" in failed.stderr
    assert failed.data["reasons"][0]["code"] in summary.read_text()


def test_a_patch_as_people_save_it_applies_like_a_clean_one(tmp_path):
    ctx = make_context(tmp_path, CALC)
    tree = tree_with(ctx, CALC_FIX)
    clean, bare, coloured = (
        ctx.trees.git.run("diff", flag, ctx.base, tree) for flag in ("--patch", "--no-prefix", "--color=always")
    )
    windows = clean.replace(b"\n", b"\r\n")
    for saved in (windows, windows.decode().encode("utf-16"), b"\xef\xbb\xbf" + clean, clean[:-1]):
        (tmp_path / "saved.diff").write_bytes(saved)
        assert ctx.trees.apply(ctx.base, read_patch(ctx.trees, ctx.base, tmp_path / "saved.diff")) == tree
    edited = (clean.replace(b"\n", b"\r"), clean.replace(b"\n", b" \n"))
    for saved in (
        bare,
        coloured,
        *edited,
        windows.replace(b"\n-", b"\n-other"),
        windows.decode().encode("utf-16")[:-1],
    ):
        (tmp_path / "saved.diff").write_bytes(saved)
        with pytest.raises(InputError, match=r"saved\.diff"):
            read_patch(ctx.trees, ctx.base, tmp_path / "saved.diff")


def test_a_patch_whose_blank_last_lines_were_stripped_applies(tmp_path):
    ctx = make_context(tmp_path, {"z.cfg": "a\n\n\n\nb\n"})
    tree = ctx.trees.compose(ctx.trees.tree_of(ctx.base), {"z.cfg": b"c\n\n\n\nb\n"})
    (tmp_path / "saved.diff").write_bytes(ctx.trees.diff(ctx.base, tree).strip())
    assert ctx.trees.apply(ctx.base, read_patch(ctx.trees, ctx.base, tmp_path / "saved.diff")) == tree


def test_a_patch_keeps_the_line_ends_and_bytes_of_the_files_that_it_changes(tmp_path):
    ctx = make_context(tmp_path, CALC)
    tree = ctx.trees.compose(ctx.trees.tree_of(ctx.base), {"notes.txt": b"caf\xe9\r\n"})
    (tmp_path / "saved.diff").write_bytes(ctx.trees.diff(ctx.base, tree))
    assert ctx.trees.apply(ctx.base, read_patch(ctx.trees, ctx.base, tmp_path / "saved.diff")) == tree


def test_a_config_with_one_stray_byte_is_refused_with_its_place(tmp_path):
    config = "sensitive: {paths: [données/**]}\n# caf".encode() + b"\xe9\n"
    repo = make_repo(tmp_path / "repo", {**CALC, ".github/school.yml": config})
    command = [*PROGRAM, "verify", "--repo", str(repo), "--base", "HEAD"]
    done = subprocess.run(command, env=environment(), capture_output=True, check=False)
    assert (done.returncode, b".github/school.yml, line 2, column 6" in done.stderr) == (2, True)


def test_a_reader_that_stops_early_is_no_error(tmp_path):
    command = shlex.join([*PROGRAM, "report", "--repo", str(make_repo(tmp_path / "repo", CALC))])
    done = subprocess.run(f"{command} | true", shell=True, env=environment(), capture_output=True, check=False)
    assert done.stderr == b""


@pytest.mark.parametrize(("strict", "code"), [("", 4), ("1", 1), ("0", 0)])
def test_an_unrunnable_gate_exits_4_unless_told_otherwise(tmp_path, strict, code):
    repo = make_repo(tmp_path / "repo", {"main.cob": "one"})
    write(repo, {"main.cob": "two"})
    ran = school("verify", "--repo", repo, "--base", "main", "--json", env={"VERIFY_GATE_STRICT": strict})
    assert (ran.code, ran.data["verdict"], "warning" in ran.stderr) == (code, "unrunnable", True)


def test_a_school_with_no_student_says_how_to_get_one(tmp_path):
    ran = local_school(tmp_path, {}).run()
    assert (ran.code, ran.data["state"]) == (1, "held")
    assert "ANTHROPIC_API_KEY" in ran.data["reason"]


def test_the_demo_shows_a_refusal_a_cheat_and_a_fix(tmp_path):
    ran = school("demo", "--json", env={"TMPDIR": str(tmp_path)})
    assert (ran.code, ran.outcomes) == (0, ["crashed", "rejected", "accepted"])
    assert all(attempt["student"].startswith("scripted-") for attempt in ran.data["attempts"])
