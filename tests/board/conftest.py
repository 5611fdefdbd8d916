import json

import pytest
import yaml

from school_actions.cli.main import main
from tests.board.reading import Built
from tests.support.repos import make_repo
from tests.support.sample_school import store


@pytest.fixture
def board(tmp_path, capsys):
    """Runs `school board` on a repository with this state and config."""

    def build(files=None, *flags, config=None):
        repo, out = tmp_path / "repo", tmp_path / "out"
        if not repo.exists():
            make_repo(repo, {".github/school.yml": config if isinstance(config, str) else yaml.safe_dump(config or {})})
        if files:
            store(repo, files)
        assert main(["board", "--repo", str(repo), "--out", str(out), "--json", *flags]) == 0
        return Built(out, json.loads(capsys.readouterr().out))

    return build
