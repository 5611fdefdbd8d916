"""`school replay`."""

import json

from school_actions.cli.main import main
from tests.support.repos import CALC, CALC_FIX, commit, git, make_repo


def test_each_commit_of_the_branch_is_gated_against_its_first_parent(tmp_path, capsys):
    repo = make_repo(tmp_path / "repo", CALC)
    git(repo, "checkout", "-qb", "side")
    commit(repo, {"calc.py": "broken("}, "Half way")
    commit(repo, CALC_FIX, "Mend it")
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "-q", "--no-ff", "-m", "Merge the fix", "side")
    merge, broken = git(repo, "rev-parse", "HEAD"), commit(repo, {"calc.py": "broken("}, "Break it")

    assert main(["replay", "--repo", str(repo), "--json"]) == 0
    printed = capsys.readouterr()
    commits = json.loads(printed.out)["commits"]
    found = [(each["commit"], each["verdict"], each["blocks"]) for each in commits]
    assert found == [(broken, "failed", True), (merge, "verified", False)]
    assert commits[0]["reasons"][0]["code"] == "does-not-compile"
    assert "[2/2] verified" in printed.err

    assert main(["replay", "--repo", str(repo), "--limit", "1"]) == 0
    rows = capsys.readouterr().out.splitlines()
    assert rows[1].split()[:3] == [broken[:10], "failed", "does-not-compile"]
    assert "1 commit: 1 failed. 1 would have blocked a person." in rows


def test_todays_config_decides_who_is_blocked(tmp_path, capsys):
    repo = make_repo(tmp_path / "repo", CALC)
    commit(repo, {".github/school.yml": "verify: {proof: everyone}\n"})
    main(["replay", "--repo", str(repo), "--json"])
    (only,) = json.loads(capsys.readouterr().out)["commits"]
    assert (only["verdict"], only["blocks"]) == ("unproven", True)


def test_a_shallow_clone_says_how_to_get_more(tmp_path, capsys):
    repo = make_repo(tmp_path / "repo", CALC)
    commit(repo, CALC_FIX)
    git(tmp_path, "clone", "-q", "--depth=1", repo.as_uri(), "shallow")
    assert main(["replay", "--repo", str(tmp_path / "shallow")]) == 0
    printed = capsys.readouterr()
    assert "nothing to replay" in printed.out and "git fetch --unshallow" in printed.err
