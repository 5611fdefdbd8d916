"""The real `act` in host mode, with a separate user repository on the fake GitHub.

    with FakeGitHub(tmp_path / "github", {**CALC, **CALLERS, ".github/school.yml": ...}) as hub:
        rig = Rig(hub, tmp_path / "rig")
        run = rig.run("issues", hub.label(hub.open_issue("Title"), "school"))
        assert run.jobs == {"admit": "success", ...}, run.log
        retry = rig.run_dispatch()

Each job has a token of its own, which the fake holds to the `permissions` in the YAML. Every action that a workflow
names is mapped to a local folder, and every address to the fake, so act has no reason to reach anything else.
"""

from tests.support.act.rig import CALLERS, ROOT_CALLER, Rig, Run

__all__ = ["CALLERS", "ROOT_CALLER", "Rig", "Run"]
