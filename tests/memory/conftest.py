import itertools
import os

import pytest

from school_actions.core.config.root import Config
from school_actions.core.records.issue import Issue
from school_actions.host.git import Git
from school_actions.memory.recall import Query, recall
from school_actions.repo.trees import Trees
from tests.memory.parts import State
from tests.support.repos import make_repo


class Desk:
    """A repository and a state to recall from."""

    def __init__(self, folder, files):
        self.repo = make_repo(folder / "repo", files)
        self.trees = Trees(Git(self.repo), folder / "git")
        self.base = self.trees.user.commit_of("HEAD")
        self.state = State()

    def recall(self, text, config=None, environ=None, labels=(), **query):
        title, _, body = text.partition("\n")
        issue = Issue(title=title, body=body, labels=list(labels))
        asked = Query(issue, **{"tree": self.base, "policy": self.base, **query})
        environ = {"PATH": os.environ["PATH"], **(environ or {})}
        return recall(self.trees, Config.model_validate(config or {}), self.state, asked, environ)


@pytest.fixture
def exchange(tmp_path):
    numbers = itertools.count()
    return lambda files: Desk(tmp_path / str(next(numbers)), files)
