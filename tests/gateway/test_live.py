"""`school doctor --live`, against scripted providers."""

import json

import pytest

from tests.support.loop import school
from tests.support.model_server import KEY, ModelServer, error, say, tool
from tests.support.repos import make_repo

COMMAND = {"ada": {"agent": "command", "command": "true"}}
REPLIES = {"misnamed": error(404, "No such model."), "wordy": say("ok"), "unscoped": error(400, "No workspace-id.")}


@pytest.mark.large
def test_each_model_is_called_once_with_a_tool_and_only_when_asked(tmp_path):
    with ModelServer(lambda request: REPLIES.get(request.model, tool("echo", {"word": "ok"}))) as server:
        models = {name: server.model(name=name) for name in ("sound", *REPLIES)}
        models |= {"claude": server.model(api="anthropic"), "locked": server.model(key_env="WRONG_KEY")}
        repo = make_repo(tmp_path / "repo", {".github/school.yml": json.dumps({"models": models, "students": COMMAND})})
        env = {**server.environ, "WRONG_KEY": "wrong-0123456789"}
        school("doctor", "--repo", repo, env=env)
        assert server.requests == []
        ran = school("doctor", "--live", "--json", "--repo", repo, env=env)
    live = dict(zip(models, (check for check in ran.data["checks"] if check["id"] == "live"), strict=True))
    assert [check["status"] for check in live.values()] == ["ok", "problem", "warning", "problem", "ok", "problem"]
    assert [request.tools for request in server.requests] == [["echo"]] * len(models)
    assert "$0.000300" in live["sound"]["detail"] and ran.data["cost_usd"] == pytest.approx(0.0009)
    assert "name and base_url" in live["misnamed"]["remedy"] and "WRONG_KEY" in live["locked"]["remedy"]
    assert "anthropic-workspace-id" in live["unscoped"]["remedy"]
    assert ran.code == 1 and KEY not in str(ran.data) and "wrong-0123" not in str(ran.data)
