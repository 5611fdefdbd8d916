"""Git LFS through the jobs of the workflow, each of which starts from a clone without contents."""

import hashlib

import pytest

from tests.support.jobs import Job
from tests.support.lfs_server import serving_lfs
from tests.support.loop import FIXES

OLD, NEW = (hashlib.sha256(content).hexdigest() for content in (b"old", b"older"))
READS = "def test_data():\n    assert open('big.dat').read().startswith('old')\n"


@pytest.mark.large
def test_a_students_lfs_file_is_tested_and_uploaded_by_later_jobs(rig_with, monkeypatch):
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    monkeypatch.setenv("GIT_LFS_SKIP_PUSH", "1")  # for the test's own git: the school passes neither on
    hub = rig_with({"ada": f"printf er >> big.dat\n{FIXES}"}).hub
    with serving_lfs(b"old") as (url, objects):
        files = {".gitattributes": "*.dat filter=lfs -text\n", ".lfsconfig": f"[lfs]\nurl = {url}\n"}
        files["big.dat"] = f"version https://git-lfs.github.com/spec/v1\noid sha256:{OLD}\nsize 3\n"
        hub.push("main", {**files, "tests/test_data.py": READS})
        event, job = hub.label(1, "school", "bob"), None
        for stages in ("admit", "preflight enrich dispatch", "verify", "review judge", "checkpoint publish"):
            job = Job(hub, "issues", event, after=job).steps(*stages.split())
    assert NEW in hub.read("school/issue-1", "big.dat") and objects[NEW] == b"older"
