import contextlib

import pytest

from tests.support.act import CALLERS, Rig
from tests.support.github import FakeGitHub
from tests.support.loop import config_file
from tests.support.repos import CALC


@pytest.fixture
def rig_with(tmp_path):
    """Makes a rig on a repository that has the callers, these students and this config, and issue 1."""
    with contextlib.ExitStack() as stack:

        def make(students, callers=CALLERS, secrets=None, variables=None, env=None, **config):
            files = {**CALC, **callers, **config_file(students, **config)}
            hub = stack.enter_context(FakeGitHub(tmp_path / "github", files))
            hub.open_issue("mean() rounds down", None, by="trish")
            return Rig(hub, tmp_path / "rig", secrets, variables, env)

        yield make
