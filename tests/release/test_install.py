"""Installed away from the checkout, and used on a real library."""

import json
import os
import subprocess
import sys
import tarfile

import pytest

from tests.support.loop import ROOT, Local, config_file
from tests.support.model_server import ModelServer, shell
from tests.support.repos import commit, git

pytestmark = pytest.mark.large


def run(*argv, cwd):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"TMPDIR": str(cwd)}
    done = subprocess.run(list(map(str, argv)), cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_installed_school_runs_the_demo_and_init(tmp_path, form):
    uv = [sys.executable, "-m", "uv"]
    source = f"git+file://{ROOT}"
    if form == "wheel":
        run(*uv, "build", "--wheel", "--out-dir", tmp_path / "dist", ROOT, cwd=tmp_path)
        (source,) = (tmp_path / "dist").glob("*.whl")
    run(*uv, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run(*uv, "pip", "install", "--python", "venv", source, cwd=tmp_path)
    demo = json.loads(run(tmp_path / "venv/bin/school", "demo", "--json", "--out", "board", cwd=tmp_path))
    assert [attempt["outcome"] for attempt in demo["attempts"]] == ["crashed", "rejected", "accepted"]
    assert {".html", ".css", ".js"} <= {file.suffix for file in (tmp_path / "board").rglob("*")}
    assert "written" in run(tmp_path / "venv/bin/school", "init", "--repo", demo["repository"], cwd=tmp_path)


ISSUE = """\
strip_comments removes optimiser hints

`sqlparse.format("select /*+ cluster(t) */ a from t", strip_comments=True)` drops the hint, which changes the plan.
"""
EDIT = """\
python - <<'END'
path = "sqlparse/filters/others.py"
text = open(path).read()
old = "        def get_next_comment():\\n"
new = old + '''            pairs = enumerate(tlist.tokens)
            found = (pair for pair in pairs if is_plain_comment(pair[1]))
            return next(found, (None, None))

        def is_plain_comment(token):
            group = isinstance(token, sql.Comment)
            comment = group or token.ttype in T.Comment
            return comment and not token.value.startswith(("/*+", "--+"))

'''
start = text.index(old)
open(path, "w").write(text[:start] + new + text[text.index("        def _get_insert_token") :])
END
cat > tests/test_hints.py <<'END'
import sqlparse


def test_hints_survive_and_comments_do_not():
    sql = "select /*+ index(t) */ a /* why */ from t"
    stripped = sqlparse.format(sql, strip_comments=True)
    assert stripped.split() == "select /*+ index(t) */ a from t".split()
END
python -m pytest -q tests/test_hints.py
"""


def test_the_default_agent_fixes_a_real_bug_in_a_real_library(tmp_path):
    run(
        sys.executable,
        "-m",
        "pip",
        "download",
        "-q",
        "--no-deps",
        "--no-binary",
        "sqlparse",
        "sqlparse==0.5.1",
        cwd=tmp_path,
    )
    with tarfile.open(tmp_path / "sqlparse-0.5.1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    school = Local(tmp_path / "sqlparse-0.5.1", tmp_path / "issue.md")
    school.issue.write_text(ISSUE)
    finish = 'echo "done: hints are kept" >> "$SCHOOL_STATUS"'
    steps = shell(EDIT), shell(finish), shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    with ModelServer(*steps) as server:
        judges = {name: {"command": "echo '{\"findings\": []}'"} for name in ("cto", "coo", "second")}
        git(school.repo, "init", "-q", "-b", "main")
        commit(
            school.repo,
            config_file({"ada": {"model": "m"}}, models={"m": server.model()}, judges=judges, review={"exam": False}),
        )
        ran = school.run(env=server.environ)
    (attempt,) = ran.data["attempts"]
    assert (attempt["outcome"], attempt["verdict"], attempt["cost_usd"] > 0) == ("accepted", "verified", True), (
        ran.stderr
    )
    assert "sqlparse/filters/others.py" in server.requests[0].text  # memory found the file
    assert "1 passed" in server.requests[1].text  # and the student could run the tests
    assert "is_plain_comment" in git(school.repo, "show", ran.data["branch"])
