"""A stateful fake GitHub on loopback, over a real bare repository.

    with FakeGitHub(tmp_path / "github", CALC) as hub:
        app = hub.clone(tmp_path / "app")
        number = hub.open_issue("mean() rounds down", "...", labels=["school"])
        hub.fail("POST", "/pulls$", "lost")  # the write takes effect, and the reply never comes
        ...  # run anything with hub.environ(), or call hub.forge()
        assert [pull.state for pull in hub.pulls.values()] == ["open"]

`hub.py` has what tests do and read, `rest.py` and `git_api.py` the routes. Every request body and reply is checked
against GitHub's OpenAPI description, and leaving the `with` block fails if one did not conform.
"""

from tests.support.github.server import FakeGitHub

__all__ = ["FakeGitHub"]
