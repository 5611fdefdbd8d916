"""`init` listens to the repository's own CI, and `doctor` says what older callers lack."""

import os

import yaml

from school_actions.adopt.renewal import renewal
from school_actions.runtime.school import open_school
from tests.support.loop import school
from tests.support.repos import commit, make_repo

OWN = {
    ".github/workflows/ci.yml": "name: C++ tests\non: [push, pull_request]\n",
    ".github/workflows/lint.yaml": "on:\n  pull_request:\n",
    ".github/workflows/nightly.yml": "name: nightly\non: {schedule: [{cron: '0 0 * * *'}]}\n",
    ".github/workflows/broken.yml": "on: [",
}


def found(repo):
    with open_school(repo, os.environ) as opened:
        (check,) = renewal(opened)
    return check


def test_renewing_adds_the_wake_ups_and_doctor_says_so_until_then(tmp_path):
    old = {".github/workflows/school.yml": "on: {issues: {types: [labeled]}}\n"}
    repo = make_repo(tmp_path / "repo", {**OWN, **old})
    before = found(repo)
    assert before.status == "warning"
    assert all(word in before.detail for word in ("review", "lint.yaml", "rebased"))
    commit(repo, dict.fromkeys(old))
    school("init", "--repo", repo)
    commit(repo, {})
    heard = yaml.safe_load((repo / ".github/workflows/school.yml").read_text())[True]["workflow_run"]["workflows"]
    assert heard == ["school-review-wake", "C\\+\\+ tests", ".github/workflows/lint.yaml"]
    assert found(repo).status == "ok"
    commit(repo, {".github/workflows/docs.yml": "name: docs\non: pull_request\n"})
    assert "a failure of docs would be mended" in found(repo).detail
