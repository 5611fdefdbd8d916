"""Choosing a back end, and the self-test. Docker is only ever the fake client."""

import os
import shutil
import subprocess
import sys

import pytest

from school_actions.sandbox import choose
from school_actions.sandbox.base import Job, NoSandbox
from school_actions.sandbox.bwrap import Bubblewrap
from school_actions.sandbox.choose import open_sandbox, self_test
from tests.support import fake_docker
from tests.support.repos import write


def test_auto_prefers_bubblewrap_then_docker_and_never_none(tmp_path):
    client = fake_docker.install(tmp_path / "bin")
    assert open_sandbox("auto", {"PATH": f"{client}:{os.environ['PATH']}"}).name == "bwrap"
    assert open_sandbox("auto", {"PATH": str(client)}).name == "docker"
    with pytest.raises(NoSandbox, match="apt-get install bubblewrap"):
        open_sandbox("auto", {"PATH": str(tmp_path)})
    with pytest.raises(NoSandbox, match="bubblewrap is not installed"):
        open_sandbox("bwrap", {"PATH": str(client)})
    assert open_sandbox("none", {"PATH": str(tmp_path)}).name == "none"


@pytest.mark.parametrize(("value", "remedy"), [("1", "sysctl -w kernel.apparmor_restrict"), ("0", "--privileged")])
def test_a_refused_namespace_comes_with_its_remedy(tmp_path, monkeypatch, value, remedy):
    refusing = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"
    write(tmp_path, {"bwrap": refusing, "kernel/apparmor_restrict_unprivileged_userns": value})
    monkeypatch.setattr(choose, "SYSCTL", tmp_path)
    with pytest.raises(NoSandbox, match=f"Permission denied.*{remedy}"):
        open_sandbox("auto", {"PATH": str(tmp_path)})


def test_a_bubblewrap_without_sizes_is_still_used(tmp_path):
    old = '#!/bin/sh\nif grep -qae --size "/proc/self/fd/$2"; then echo "Unknown option --size" >&2; exit 1; fi\n'
    write(tmp_path, {"bwrap": f'{old}exec {shutil.which("bwrap")} "$@"\n'})
    assert open_sandbox("auto", {"PATH": str(tmp_path)}).sized is False


def test_a_user_who_is_not_root_gets_a_sandbox():
    code = "import os\nfrom school_actions.sandbox import choose\n"
    code += "print(os.getuid(), choose.open_sandbox('bwrap', os.environ))"
    argv = ["unshare", "--map-user=1234", "--map-group=1234", sys.executable, "-c", code]
    assert subprocess.check_output(argv, text=True).startswith("1234 Bubblewrap")


def test_the_self_test_notices_missing_walls(monkeypatch):
    fault = self_test(open_sandbox("none", os.environ))
    assert "read-only folder" in fault and "files outside" in fault and "processes" in fault
    monkeypatch.setattr(
        Bubblewrap, "_isolation", lambda self, job: ["--unshare-net", "--proc", "/proc", "--dev", "/dev"]
    )
    with pytest.raises(NoSandbox, match="processes"):
        open_sandbox("bwrap", os.environ)


@pytest.mark.parametrize(
    ("mode", "fault"), [("down", "Cannot connect"), ("open", "read-only"), ("stuck", "did not end")]
)
def test_a_docker_that_does_not_work_is_refused(tmp_path, mode, fault):
    with pytest.raises(NoSandbox, match=fault):
        open_sandbox("docker", {"PATH": str(fake_docker.install(tmp_path, mode))})


def test_a_container_is_limited_keeps_secrets_off_its_record_and_is_removed(tmp_path):
    client = fake_docker.install(tmp_path, "oom")
    sandbox = open_sandbox("docker", {"PATH": str(client), "SCHOOL_IMAGE": "my/image"})
    done = sandbox.run(Job(["sh", "-c", "exit 137"], "/", 60, env={"TOKEN": "canary"}, memory=1000))
    started, _, removed = fake_docker.calls(client)[-3:]
    assert done.ended == "memory" and "canary" not in str(started)
    assert {"my/image", "--network=none", "--memory=1000", "--read-only", "--cap-drop=ALL"} <= set(started)
    assert removed == ["rm", "--force", "--volumes", started[started.index("--name") + 1]]
