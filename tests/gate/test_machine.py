"""The gate on an awkward machine, which each test makes in a mount namespace of its own."""

import json
import subprocess

import pytest

from tests.support import loop
from tests.support.repos import commit, git, make_repo

LARGE = pytest.mark.large


def verify(tmp_path, prepare, test, place='"$REPO"', setup="true", **env):
    """Run `prepare` in a new namespace, then the gate on a change to a project with this test command."""
    config = json.dumps({"verify": {"setup": setup, "test": test, "junit": "out.xml"}})
    repo = make_repo(tmp_path / "repo", {".github/school.yml": config, "code.sh": "a=1\n", ".gitignore": ".env\n"})
    base = git(repo, "rev-parse", "HEAD")
    commit(repo, {"code.sh": "a=2\n", ".env": "KEY=canary\n"})
    (tmp_path / "small").mkdir()
    script = f'{prepare} && exec "$@" --repo {place}'
    argv = ["unshare", "-rm", "sh", "-c", script, "sh", *loop.PROGRAM, "verify", "--base", base, "--json"]
    env = loop.environment({"REPO": str(repo), "SMALL": str(tmp_path / "small"), **env})
    done = subprocess.run(argv, env=env, capture_output=True, text=True, check=False)
    assert '"verdict"' in done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("folder", [pytest.param("/usr/src", marks=LARGE), "/usr/share/doc"])
def test_a_clone_under_usr_cannot_be_read_in_the_sandbox(tmp_path, folder):
    prepare = f'mount -t tmpfs none {folder} && cp -R "$REPO" {folder}/app'
    gate = verify(tmp_path, prepare, "true", f"{folder}/app", setup=f"cat {folder}/app/.env && false")
    assert "No such file" in gate["reasons"][0]["detail"] and "canary" not in json.dumps(gate)


FILL = "head -c 30000000 /dev/zero >"


@pytest.mark.parametrize(
    ("variable", "size", "commands"),
    [
        ("TMPDIR", "20m", {"test": f". ./code.sh; [ $a = 1 ] || {FILL} big; s=$?; rm -f big; exit $s"}),
        ("SCHOOL_CACHE", "20m", {"test": "true", "setup": f'. ./code.sh; {FILL} "$HOME/big"'}),
        pytest.param("SCHOOL_CACHE", "4k", {"test": "true"}, marks=LARGE),
        ("TMPDIR", "16k", {"test": "true"}),
    ],
)
def test_a_full_disk_is_unrunnable(tmp_path, variable, size, commands):
    prepare = f'mount -t tmpfs -o size={size} none "$SMALL"'
    gate = verify(tmp_path, prepare, **commands, **{variable: str(tmp_path / "small")})
    assert (gate["verdict"], [reason["code"] for reason in gate["reasons"]]) == ("unrunnable", ["disk-full"])
