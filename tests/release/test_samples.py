"""What a release stored must open, whole, in every later one. The samples are never edited."""

import json

import pytest

from school_actions.core.records.audit import Audit
from school_actions.core.records.claim import Claims, Hold, Windows
from school_actions.core.records.ledger import Row
from school_actions.core.records.memory import Episode
from school_actions.core.records.task import Agenda, Approval, LastCycle, Task
from school_actions.state.judging import Charges
from tests.support.loop import DECLINES, ROOT, local_school
from tests.support.repos import commit, git

SAMPLES = sorted((ROOT / "data/state").iterdir())
KINDS = {
    "hold.json": Hold,
    "crew_runs.json": Claims,
    "windows.json": Windows,
    "judging.json": Charges,
    "agenda.json": Agenda,
    "audit.json": Audit,
    "cycle.json": LastCycle,
    "approvals/*.json": Approval,
    "bookbags/*.json": Task,
    "trajectories/*.json": Episode,
    "ledger/*.jsonl": Row,
}


def lost(stored, read):
    """The stored values that did not survive reading. Fields that a later release has added do not matter."""
    if isinstance(stored, dict) and isinstance(read, dict):
        return [value for key in stored for value in lost(stored[key], read.get(key, KeyError))]
    if isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        return [value for pair in zip(stored, read, strict=True) for value in lost(*pair)]
    return [] if stored == read else [stored]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
@pytest.mark.parametrize("pattern", KINDS)
def test_every_record_opens_whole(sample, pattern):
    texts = [file.read_text() for file in sample.glob(pattern)]
    records = [line for text in texts for line in text.splitlines()] if pattern.endswith("l") else texts
    assert records
    for text in records:
        assert lost(json.loads(text), KINDS[pattern].model_validate_json(text).model_dump(mode="json")) == []


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_school_carries_on_from_it(sample, tmp_path):
    school = local_school(tmp_path, {"ada": DECLINES})
    git(school.repo, "switch", "-q", "--orphan", "school-state")
    commit(school.repo, {f"data/{f.relative_to(sample)}": f.read_bytes() for f in sample.rglob("*") if f.is_file()})
    git(school.repo, "switch", "-q", "main")

    report = school("report").data
    assert (report["problems"], report["hold"]["reason"], report["students"][0]["attempts"]) == ([], "A sample", 5)
    assert [task["state"] for task in report["tasks"]] == ["done", "done", "held", "working"]
    context = school("context", "--issue-file", school.issue).data
    assert context["layers"]["archival"] and context["layers"]["episodic"]
    assert school("board", "--out", tmp_path / "board").code == 0
    school("release")
    assert school.run().outcomes == ["declined"]
    assert not [path for path in school.state_files() if "set-aside" in path]
