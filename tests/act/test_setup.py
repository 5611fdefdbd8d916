"""What a job installs, and the locks that it installs from."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from school_actions.sandbox.base import NoSandbox
from school_actions.sandbox.choose import open_sandbox
from tests.support.act import toolkit
from tests.support.act.toolkit import ROOT
from tests.support.repos import make_repo, write

LOCKS = {path.stem: path.read_text() for path in (ROOT / "requirements").glob("*.txt")}


def pins(*locks):
    return {name: version for lock in locks for name, version in re.findall(r"(?m)^([\w.-]+)==(\S+)", LOCKS[lock])}


def test_the_locks_hold_hashes_and_no_address():
    for text in LOCKS.values():
        assert not re.search(r"(?m)://|^\s*--?(?:index|extra|find|trusted|[efi]\b)", text)
        assert (
            len(re.findall(r"(?m)^\S+==.*\\\n\s+--hash=sha256:", text)) == text.count("\n") - text.count("--hash") > 0
        )
    assert "uv.lock" in (ROOT / ".gitignore").read_text().split()


@pytest.mark.parametrize("lock", ["run", "mail", "dev"])
def test_the_locks_meet_pyproject(lock):
    project, locked = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"], pins(lock, "uv")
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"].get(lock, [])):
        assert wanted.specifier.contains(locked.get(canonicalize_name(wanted.name), "")), f"{wanted}: run `make lock`"
    assert locked.items() <= pins("dev").items()  # jobs run the versions that were tested


@pytest.mark.parametrize(
    ("files", "said"),
    [({"flake.nix": "import ./nix/all.nix"}, "lacks-nix=true\n"), ({}, "")],
)
def test_set_up_asks_for_nix_where_the_flake_imports_its_shell(tmp_path, files, said):
    repo = make_repo(tmp_path / "repo", {"nix/all.nix": "{ verifyShell = 1; }", **files})
    for program in ("git", "dirname"):  # no Nix, and no Python either, so that it stops before installing
        (tmp_path / program).symlink_to(shutil.which(program))
    (output := tmp_path / "output").touch()
    command = [shutil.which("bash"), ROOT / "actions/setup/install.sh", "sandbox"]
    env = {"PATH": str(tmp_path), "GITHUB_OUTPUT": str(output)}
    done = subprocess.run(command, cwd=repo, env=env, capture_output=True, text=True, check=False)
    assert (output.read_text(), "Python 3.11 or newer is needed" in done.stderr) == (said, True)


def test_a_runner_with_no_bubblewrap_says_so_and_does_not_fall_to_docker(tmp_path):
    (tmp_path / "docker").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "docker").chmod(0o755)
    with pytest.raises(NoSandbox, match="this runner has no bubblewrap"):
        open_sandbox("auto", {"PATH": str(tmp_path), "GITHUB_ACTIONS": "true"})


@pytest.mark.large
def test_a_runner_that_calls_itself_self_hosted_gets_the_distributions_bubblewrap(tmp_path):
    (tmp_path / "bin").mkdir()
    for program in (*Path("/usr/bin").iterdir(), Path(sys.executable).resolve()):
        if program.name != "bwrap" and not (tmp_path / "bin" / program.name).is_symlink():
            (tmp_path / "bin" / program.name).symlink_to(program)
    toolkit.prepared()
    env = {"PATH": str(tmp_path / "bin"), "RUNNER_TEMP": str(tmp_path), "RUNNER_ENVIRONMENT": "self-hosted"}
    env = os.environ | env | {"GITHUB_OUTPUT": os.devnull, "GITHUB_ACTIONS": "true"}
    subprocess.run(["bash", ROOT / "actions/setup/install.sh", "sandbox"], env=env, cwd=tmp_path, check=True)
    command = [tmp_path / "school-bin/school", "doctor", "--repo", make_repo(tmp_path / "repo", {"a": ""})]
    assert "bwrap passed its self-test" in subprocess.run(command, env=env, capture_output=True, text=True).stdout


@pytest.mark.large
def test_a_cold_job_gets_a_program_that_the_checkout_cannot_replace(tmp_path):
    write(tmp_path, dict.fromkeys(("pip.py", "venv.py", "yaml.py", "pydantic.py"), "raise SystemExit('replaced')\n"))
    school = toolkit.install(toolkit.copy_to(tmp_path / "a toolkit"), tmp_path, tmp_path / "cache", "mail")
    done = subprocess.run(
        [school, "verify", "--base", "main"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (done.returncode, "git repository" in done.stderr) == (2, True), done.stderr
    assert list(tmp_path.glob("cache/toolkit/*/lib/*/site-packages/agentmail"))
