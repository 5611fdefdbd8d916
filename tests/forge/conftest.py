import pytest

from school_actions.forge.base import Proposal
from school_actions.host.git import Git
from school_actions.repo.trees import Trees
from tests.support.github import FakeGitHub
from tests.support.repos import CALC


@pytest.fixture
def hub(tmp_path):
    with FakeGitHub(tmp_path / "github", {**CALC, ".github/workflows/school.yml": "on: workflow_dispatch\n"}) as hub:
        yield hub


@pytest.fixture
def forge(hub):
    return hub.forge()


@pytest.fixture
def trees(hub, tmp_path):
    """Over a shallow clone, as on a runner."""
    hub.push("main", {"README.md": "Hello\n"})
    return Trees(Git(hub.clone(tmp_path / "app", depth=1)), tmp_path / "own")


@pytest.fixture
def proposal(trees):
    def make(files, branch="school/1", lease=None, signed=False, parent=None):
        parent = parent or trees.user.commit_of("HEAD")
        commit = trees.commit(trees.compose(parent, files), parent, "Fix it\n")
        return Proposal(trees.git, commit, branch, lease, signed)

    return make
