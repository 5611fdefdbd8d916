"""Driving the real `school` program with scripted students and judges."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.repos import CALC, CALC_FIX, CALC_ISSUE, git, make_repo

PROGRAM = [sys.executable, "-m", "school_actions"]
ROOT = Path(__file__).resolve().parents[2]


def script(files=None, status="done: fixed", before=""):
    """A shell command that writes files and ends with a status line."""
    lines = [before] if before else []
    for path, text in (files or {}).items():
        name = shlex.quote(path)
        lines.append(f'mkdir -p "$(dirname {name})" && printf %s {shlex.quote(text)} > {name}')
    if status:
        lines.append(f'echo {shlex.quote(status)} >> "$SCHOOL_STATUS"')
    return "\n".join(lines)


def student(command, **more):
    return {"agent": "command", "command": command, **more}


def judge(*findings, before="cat > /dev/null"):
    return {"command": f"{before}; printf %s {shlex.quote(json.dumps({'findings': list(findings)}))}"}


FIXES = script(CALC_FIX)
BREAKS = script({"calc.py": CALC["calc.py"].replace("a + b", "a - b")})
NO_TEST = script({"calc.py": CALC_FIX["calc.py"]})
IDLE = script(status="done: nothing needed changing")
REFUSES = "echo 'I cannot help with that.'"
DECLINES = script(status="blocked: should the mean of nothing be zero?")


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    @property
    def data(self):
        assert self.stdout.strip(), self.stderr
        return json.loads(self.stdout)

    @property
    def outcomes(self):
        return [attempt["outcome"] for attempt in self.data["attempts"]]


def environment(env=None):
    return {**os.environ, "PYTHONPATH": str(ROOT), **(env or {})}


def school(*args, env=None, cwd=None):
    done = subprocess.run(
        [*PROGRAM, *map(str, args)],
        env=environment(env),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=400,
        check=False,
    )
    assert "Traceback" not in done.stderr.replace("| Traceback", ""), done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)


def config_file(students, **config):
    named = {name: student(s) if isinstance(s, str) else s for name, s in students.items()}
    return {".github/school.yml": yaml.safe_dump({"students": named, **config}, sort_keys=False).encode()}


@dataclass
class Local:
    """A repository with a school, and an issue file beside it."""

    repo: Path
    issue: Path

    def __call__(self, command, *args, env=None):
        return school(command, "--repo", self.repo, "--json", *args, env=env)

    def run(self, *args, env=None):
        return self("run", "--issue-file", self.issue, *args, env=env)

    def start(self, env=None):
        """`school run`, in the background."""
        argv = [*PROGRAM, "run", "--repo", str(self.repo), "--issue-file", str(self.issue), "--json"]
        return subprocess.Popen(argv, env=environment(env), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def state(self, path):
        return git(self.repo, "show", f"school-state:{path}")

    def state_files(self):
        return git(self.repo, "ls-tree", "-r", "--name-only", "school-state").splitlines()

    def task(self, name):
        return json.loads(self.state(f"data/bookbags/{name}.json"))

    def rows(self):
        files = [path for path in self.state_files() if path.startswith("data/ledger/")]
        return [json.loads(line) for path in files for line in self.state(path).splitlines()]

    def history(self):
        """Everything that the state branch has ever held."""
        return git(self.repo, "log", "-p", "school-state")

    def branches(self):
        return git(self.repo, "for-each-ref", "--format=%(refname:short)", "refs/heads/school/").splitlines()


def local_school(tmp_path, students, files=None, issue=CALC_ISSUE, **config):
    """`students` maps names to shell commands or to whole student sections; `config` is the rest of school.yml."""
    repo = make_repo(tmp_path / "repo", {**CALC, **(files or {}), **config_file(students, **config)})
    (tmp_path / "issue.md").write_text(issue)
    return Local(repo, tmp_path / "issue.md")
