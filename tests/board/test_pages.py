"""The Pages workflow under the real act, against the fake GitHub."""

import pytest

from tests.board.reading import Built, wordy_school
from tests.support.act import CALLERS, Rig
from tests.support.github import FakeGitHub
from tests.support.repos import CALC


@pytest.mark.large
def test_pages_gets_the_public_form_of_the_state_branch(tmp_path):
    state = {path: e if isinstance(e, str) else e.model_dump_json() for path, e in wordy_school("Plover").items()}
    with FakeGitHub(tmp_path / "github", {**CALC, **CALLERS}) as hub:
        hub.push("school-state", state, "State")
        run = Rig(hub, tmp_path / "rig").run("workflow_dispatch", hub.event(), workflow="school-pages.yml")
    assert run.code == 0, run.log
    (folder,) = (tmp_path / "rig").rglob("github-pages")
    built = Built(folder, {})
    assert "Issue 1" in built.section("needs")
    assert "Plover" not in built.everything
