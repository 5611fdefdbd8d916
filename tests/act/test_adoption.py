"""What `school init` writes, under the real act."""

import os

import pytest

from school_actions.host import places, process
from tests.support.act import Rig
from tests.support.act.rig import _mappings
from tests.support.gating import states
from tests.support.github import FakeGitHub
from tests.support.loop import FIXES, config_file, school, script
from tests.support.repos import CALC, CALC_FIX, commit, git

pytestmark = pytest.mark.large
CONFIG = ".github/school.yml"
EXPLAINS = script({"calc.py": '"""A calculator."""\n' + CALC_FIX["calc.py"]})
LISTENS = f'if grep -q "Say what the module is for" "$SCHOOL_BRIEF"; then\n{EXPLAINS}\nelse\n{FIXES}\nfi'


@pytest.fixture
def adopted(tmp_path):
    """A project with nothing of the school's, after `school init` and with a scripted student for want of a key."""
    with FakeGitHub(tmp_path / "github", CALC) as hub:
        app = hub.clone(tmp_path / "app")
        assert school("init", "--repo", app).code == 0
        commit(app, {CONFIG: (app / CONFIG).read_bytes() + config_file({"ada": LISTENS})[CONFIG]}, "Adopt the school")
        yield hub, app


def test_from_init_to_a_verified_pull_request_and_through_fix_to_a_second_commit(adopted, tmp_path):
    hub, app = adopted
    git(app, "push", "-q", str(hub.bare), "main")
    rig = Rig(hub, tmp_path / "rig")
    run = rig.run("issues", hub.label(hub.open_issue("mean() rounds down"), "school"))
    assert run.jobs["record"] == "success", run.log
    pull = hub.pulls[2]
    first = pull.head
    assert states(hub, first) == ("success", "success")

    run = rig.run("issue_comment", hub.comment(2, "/fix Say what the module is for."))
    assert run.jobs["record"] == "success", run.log
    assert (list(hub.pulls), hub.git("rev-parse", f"{pull.head}^")) == ([2], first)
    assert hub.read(pull.head, "calc.py").startswith('"""A calculator."""')
    assert states(hub, pull.head) == ("success", "success")


def test_act_issues_needs_nothing_but_the_actrc_and_the_sample_event(adopted, tmp_path):
    """The flags here only keep act from fetching actions, looking for Docker or naming any GitHub but the fake."""
    hub, app = adopted
    argv = ["act", "issues", "--no-cache-server", "--container-daemon-socket=-", "--action-offline-mode"]
    argv += [f"--local-repository={ref}={path}" for ref, path in _mappings("").items()]
    argv += [f"--env={name}={value}" for name, value in hub.environ().items() if name != "GITHUB_TOKEN"]
    (home := tmp_path / "home").mkdir()
    own = {"HOME": str(home), "ACT_DISABLE_VERSION_CHECK": "1", "SCHOOL_CACHE": str(places.cache(os.environ))}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    done = process.run(argv, env=inherited | own, seconds=500, cwd=app, keep=1 << 24)
    assert done.code == 0, done.output
    assert "+    return sum(values) / len(values)" in done.output
    assert "git apply" in done.output
    assert (hub.calls, git(app, "status", "--porcelain")) == ([], "")
