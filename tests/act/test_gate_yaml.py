"""What act ignores in school-gate.yml and its callers."""

import re

from tests.act.test_yaml import FETCHING, MODEL_KEYS, load
from tests.support.gating import PERMISSIONS

JOBS = load(".github/workflows/school-gate.yml")["jobs"]
KEYS = JOBS.pop("keys")


def test_the_jobs_that_run_a_pull_requests_code_can_only_read():
    wanted = PERMISSIONS | {"verify-private": PERMISSIONS["verify"]}
    assert {name: job["permissions"] for name, job in JOBS.items()} == wanted
    for name, job in JOBS.items():
        assert job["steps"][-1]["with"]["part"] == name.removesuffix("-private")
        assert not {"ref", "repository"} & set(job["steps"][0].get("with", ()))


def test_a_forks_job_names_no_secret():
    named = {name: set(re.findall(r"secrets\.(\w+)", str(job))) for name, job in JOBS.items()}
    assert "secrets" not in str(JOBS["verify"])
    assert (KEYS["permissions"], [set(step) for step in KEYS["steps"]]) == ({}, [{"run"}])
    assert named == {
        "find": {"SCHOOL_APP_PRIVATE_KEY", "SCHOOL_PROVIDERS"},
        "verify": set(),
        "verify-private": FETCHING,
        "review": MODEL_KEYS | FETCHING,
        "post": {"SCHOOL_APP_PRIVATE_KEY"},
    }


def test_only_the_wake_up_runs_from_a_pull_requests_own_files():
    wake, caller = (load(f"config/workflows/school-gate{part}.yml") for part in ("-wake", ""))
    assert set(wake["on"]) == {"pull_request", "merge_group"}
    assert [job["permissions"] for job in wake["jobs"].values()] == [{}]
    assert set(caller["on"]) == {"workflow_run", "workflow_dispatch"}
    assert caller["on"]["workflow_run"]["workflows"] == [wake["name"]]
