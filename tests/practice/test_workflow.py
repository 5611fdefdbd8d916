"""The practice workflow under the real act, against the fake GitHub."""

import json

import pytest

from tests.support.act import Rig
from tests.support.github import FakeGitHub
from tests.support.loop import ROOT, config_file, script
from tests.support.repos import CALC, CALC_FIX

CALLER = "school-practice.yml"


@pytest.mark.large
def test_a_dispatch_practises_on_the_linked_issue_across_runners(tmp_path):
    solves = script({"calc.py": CALC_FIX["calc.py"]}, before='grep -q "half is lost" "$SCHOOL_BRIEF" || exit 1')
    caller = {f".github/workflows/{CALLER}": (ROOT / "config/workflows" / CALLER).read_text()}
    with FakeGitHub(tmp_path / "github", {**CALC, **caller, **config_file({"ada": solves})}) as hub:
        hub.open_issue("mean() rounds down", "For [1, 2], the half is lost.")
        hub.push("main", CALC_FIX, "Divide exactly\n\nFixes #1")
        event = hub.event(inputs={"limit": "2"})
        run = Rig(hub, tmp_path / "rig").run("workflow_dispatch", event, workflow=CALLER)
        assert run.code == 0, run.log
        (row,) = map(json.loads, hub.read("school-state", "data/ledger/000001.jsonl").splitlines())
        assert (row["outcome"], row["practice"]) == ("accepted", True)
        assert "Worth its price" in run.log
        assert (sorted(hub.branches()), hub.pulls, hub.comments(1)) == (["main", "school-state"], {}, [])
