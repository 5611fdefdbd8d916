"""What a job installs, and the locks that it installs from."""

import re
import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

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


@pytest.mark.large
def test_a_cold_job_gets_a_program_that_the_checkout_cannot_replace(tmp_path):
    write(tmp_path, dict.fromkeys(("pip.py", "venv.py", "yaml.py", "pydantic.py"), "raise SystemExit('replaced')\n"))
    school = toolkit.install(toolkit.copy_to(tmp_path / "a toolkit"), tmp_path, tmp_path / "cache", "mail")
    done = subprocess.run(
        [school, "verify", "--base", "main"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (done.returncode, "git repository" in done.stderr) == (2, True), done.stderr
    assert list(tmp_path.glob("cache/toolkit/*/lib/*/site-packages/agentmail"))
