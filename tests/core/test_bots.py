"""Which bots' pull requests are held to an agent's proof."""

from types import SimpleNamespace

import pytest

from school_actions.core.config.load import parse_config
from school_actions.loop.gating.plan import is_agents

OWN = b"verify: {dependency_bots: 'Our-Renovate[bot], updater'}"


@pytest.mark.parametrize(
    ("config", "author", "branch", "agents"),
    [
        (b"", "renovate[bot]", "renovate/x", False),
        (b"", "pre-commit-ci[bot]", "pre-commit-ci-update-config", False),
        (b"", "github-actions[bot]", "renovate/x", True),
        (b"", "renovate[bot]", "claude/x", True),
        (OWN, "our-renovate[bot]", "x", False),
        (OWN, "updater[bot]", "x", False),
        (OWN, "dependabot[bot]", "x", True),
    ],
)
def test_dependency_bots(config, author, branch, agents):
    pull = SimpleNamespace(author=author, author_is_bot=True, head_branch=branch)
    assert is_agents(pull, parse_config(config).verify.dependency_bots) == agents
