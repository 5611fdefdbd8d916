"""The toolkit as a runner gets it: a clean copy, and its libraries installed."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from school_actions.host import places
from scripts import release, tools
from tests.support.repos import commit, git

ROOT = tools.ROOT
STAND_INS = Path(__file__).with_name("stand_ins")
_SHIPPED = ("action.yml", "actions", ".github", "config", "data", "requirements", "school_actions")
_JOB_TOKEN = "(github.token && format('{0}.{1}', github.token, github.job))"


def action_files(root=ROOT):
    return [root / "action.yml", *sorted(root.glob("actions/*/action.yml"))]


def workflow_files(root=ROOT):
    return [*sorted(root.glob(".github/workflows/*.yml")), *sorted(root.glob("config/workflows/*.yml"))]


def used_in(text):
    return set(re.findall(r"(?m)^[ -]*uses: (\S+)", text))


def with_job_tokens(text):
    """act gives all jobs one token. This makes it TOKEN.JOB, so that the fake can tell them apart."""
    return text.replace("github.token", _JOB_TOKEN)


def copy_to(target):
    for name in _SHIPPED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            target.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    return target


def released(folder, name):
    """A repository of what a runner needs, after a release under this name. Its branch is not released."""
    repo = copy_to(folder / "toolkit")
    git(repo, "init", "-qb", "main")
    git(repo, "config", "user.name", "Releaser")
    git(repo, "config", "user.email", "releaser@example.invalid")
    commit(repo, {})
    release.release(repo, name)
    return repo


def launch(toolkit, *args):
    """Run the `school` of a copy of the toolkit."""
    subprocess.run([sys.executable, "-I", toolkit / "actions/setup/launch.py", *args], check=True, timeout=120)


def install(toolkit, temp, cache, *args, offline=True):
    """Run a job's set-up, by default with the wheels that `make test` fetched and no network."""
    wheels = str(tools.wheels())
    local = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "UV_OFFLINE": "1", "UV_FIND_LINKS": wheels}
    job = {"RUNNER_TEMP": str(temp), "SCHOOL_CACHE": str(cache), "GITHUB_OUTPUT": os.devnull}
    command = ["bash", toolkit / "actions/setup/install.sh", *args]
    subprocess.run(command, env=os.environ | (local if offline else {}) | job, cwd=temp, check=True, timeout=300)
    return Path(temp, "school-bin/school")


@functools.cache
def prepared():
    """One copy for all tests of this source. act copies it again for each action, so the package is only a link."""
    paths = sorted(path for name in _SHIPPED for path in (ROOT / name, *(ROOT / name).rglob("*")))
    files = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    digest = hashlib.sha256(b"".join(bytes(path) + path.read_bytes() for path in files)).hexdigest()[:12]
    target = tools.TOOLS / "act" / digest
    with places.locked(target.with_name("lock")), tempfile.TemporaryDirectory(dir=target.parent) as temp:
        if not target.exists():
            copy = copy_to(Path(temp, "toolkit"))
            for path in (*action_files(copy), *workflow_files(copy)):
                path.write_text(with_job_tokens(path.read_text()))
            shutil.copytree(copy, copy / "thin", ignore=shutil.ignore_patterns("school_actions", "data", "thin"))
            (copy / "thin/school_actions").symlink_to(target / "school_actions")
            copy.rename(target)
        install(target, temp, places.cache(os.environ))
    return target / "thin"
