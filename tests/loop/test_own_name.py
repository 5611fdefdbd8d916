"""A password that is also a word of the project, as in `postgres://shop_app:shop_app@localhost`."""

import json

import pytest

from school_actions.core.records.task import Task
from school_actions.core.sanitise import Sanitiser
from school_actions.runtime.school import open_school
from school_actions.state import controls, healing, tasks
from tests.support.loop import DECLINES, local_school, script
from tests.support.repos import CALC_FIX, commit, git

DATABASE = {"DATABASE_URL": "postgres://shop_app:shop_app@localhost/shop"}
NAMES_IT = script({**CALC_FIX, "calc.py": CALC_FIX["calc.py"] + "# part of shop_app\n"})


def test_what_the_base_holds_is_no_secret_and_an_id_is_never_redacted(tmp_path):
    school = local_school(tmp_path, {"ada": NAMES_IT}, {"README.md": "shop_app"}, issue="shop_app rounds mean() down")
    school.issue = school.issue.rename(tmp_path / "shop-mean.md")
    ran = school.run(env={**DATABASE, "OTHER_PASSWORD": "shop-mean", "A_SECRET": "accepted", "B_SECRET": "attempts"})
    task = school.task(ran.data["task"])
    assert (task["id"], task["state"], task["attempts"][0]["outcome"]) == (ran.data["task"], "done", "accepted")
    assert task["issue"]["title"] == "shop_app rounds mean() down"
    assert ran.outcomes == ["accepted"] and "[redacted]-" not in school.history() + ran.stdout + ran.stderr


@pytest.mark.large
def test_a_refusal_names_the_variable_and_a_sensitive_file_makes_nothing_public(tmp_path):
    school = local_school(tmp_path, {"ada": NAMES_IT}, {"vault/db": "shop_app"}, sensitive={"paths": ["vault/**"]})
    ran = school.run(env=DATABASE)
    assert "the password in DATABASE_URL" in ran.data["reason"] and "shop_app" not in school.history()


def test_a_committed_key_is_still_not_repeated():
    key = "0123456789abcdef0123"
    sanitiser = Sanitiser.from_environment({"A_TOKEN": key, "B_TOKEN": "shop_app"}, is_public=lambda value: True)
    assert sanitiser.text(f"{key} shop_app") == "[redacted] shop_app"
    assert sanitiser.secret_in(key.encode()) is None


@pytest.mark.parametrize("saved_again", [False, pytest.param(True, marks=pytest.mark.large)])
def test_a_school_whose_ids_were_stored_redacted_heals(tmp_path, saved_again):
    school = local_school(tmp_path, {"ada": DECLINES}, limits={"parallel": 1})
    name = school.run().data["task"]
    task = school.task(name)
    claim = {**task["attempts"][0]["claim"], "attempt": 2, "cycle": "loop-dead"}
    damaged = name.replace("issue", "[redacted]")
    files = {f"data/bookbags/{damaged if saved_again else name}.json": {**task, "state": "working"}}
    files[controls.CLAIMS] = {"claims": [claim, {**claim, "task": "[redacted]-gone"}]}
    git(school.repo, "switch", "-q", "school-state")
    commit(school.repo, {path: json.dumps(data).replace(name, damaged).encode() for path, data in files.items()})
    git(school.repo, "switch", "-q", "-")
    assert school.run().outcomes == ["declined"]
    with open_school(school.repo, {}) as opened:
        state = opened.state.read()
        assert (controls.read_claims(state), healing.damaged_ids(state), tasks.task_ids(state)) == ([], set(), {name})
    assert Task.model_validate(school.task(name)).id == name


def test_a_secret_in_text_that_only_looks_like_an_id_is_redacted():
    sanitiser = Sanitiser.from_environment({"DB_PASSWORD": "shop-mean"})
    sanitiser.task_ids.add("shop-mean-00c0ffee")
    assert sanitiser.text("shop-mean-00c0ffee shop-mean-1a2b3c4d") == "shop-mean-00c0ffee [redacted]-1a2b3c4d"
