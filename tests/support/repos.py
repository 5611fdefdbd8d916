"""Real throwaway repositories."""

import os
import subprocess
import textwrap
from pathlib import Path

from school_actions.core.config.root import Config
from school_actions.host.git import Git
from school_actions.repo.trees import Trees
from school_actions.sandbox.choose import open_sandbox
from school_actions.workspace.context import RunContext

# A project with one bug. Tests that share its manifest share one cached environment.
CALC = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "calc.py": "def add(a, b):\n    return a + b\n\n\ndef mean(values):\n    return sum(values) // len(values)\n",
    "tests/test_calc.py": (
        "from calc import add, mean\n\n\ndef test_add():\n    assert add(2, 3) == 5\n\n\n"
        "def test_mean():\n    assert mean([2, 4]) == 3\n"
    ),
}
CALC_ISSUE = "mean() rounds down\n\n`mean([1, 2])` gives 1, but the mean is 1.5.\n"
CALC_FIX = {
    "calc.py": CALC["calc.py"].replace("//", "/"),
    "tests/test_mean.py": "from calc import mean\n\n\ndef test_fraction():\n    assert mean([1, 2]) == 1.5\n",
}


def git(repo, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *args], cwd=repo, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write(repo, files):
    """Write text or bytes; None deletes. A file that starts with #! is made executable."""
    for name, content in files.items():
        path = Path(repo, name)
        if content is None:
            path.unlink()
            continue
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)


def commit(repo, files, message="Change"):
    write(repo, files)
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "--allow-empty", "-m", message)
    return git(repo, "rev-parse", "HEAD")


def make_repo(folder, files):
    Path(folder).mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    commit(folder, files, "Start")
    return Path(folder)


def make_context(tmp_path, files, config=None, environ=None):
    """A repository at tmp_path/repo, and a Site on its one commit."""
    user = Git(make_repo(tmp_path / "repo", files))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    settings = Config.model_validate(config or {})
    environ = {**os.environ, **(environ or {})}
    base = user.commit_of("HEAD")
    sandbox = open_sandbox(settings.sandbox, environ)
    return RunContext(Trees(user, scratch / "git"), base, base, settings, sandbox, scratch, environ)


def tree_with(ctx, files):
    """The site's base with some files written or (None) deleted."""
    data = {p: textwrap.dedent(c).encode() if isinstance(c, str) else c for p, c in files.items()}
    return ctx.trees.compose(ctx.base, data)
