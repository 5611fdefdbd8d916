"""A project in some language, and `school verify` on changes to it."""

import contextlib
import hashlib
import io
import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from school_actions.cli.main import main
from school_actions.host import places
from tests.conftest import TOOLS
from tests.support.repos import commit, git, make_repo


@dataclass(frozen=True)
class Case:
    files: dict
    verdict: str = "verified"
    code: str | None = None  # a reason that must be given
    witnesses: tuple[str, ...] | None = None  # exactly these, by the end of their ids


def cases(table, quick=None):
    """One test for each case. If `quick` names some, the others are large."""
    params = []
    for name, case in table.items():
        params.append(pytest.param(case, id=name, marks=pytest.mark.large if quick and name not in quick else ()))
    return pytest.mark.parametrize("case", params)


def kept_repo(files):
    """The same repository in each test run, since an environment is cached for its repository alone."""
    folder = TOOLS / "languages" / hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()[:12]
    with places.locked(folder.with_suffix(".lock")):
        if not folder.exists():
            shutil.rmtree(folder.with_suffix(".new"), ignore_errors=True)
            make_repo(folder.with_suffix(".new"), files).rename(folder)
    return folder


def verify(base, files):
    repo = kept_repo(base)
    with tempfile.TemporaryDirectory() as scratch:
        clone, patch = Path(scratch, "clone"), Path(scratch, "patch")
        git(scratch, "clone", "-q", os.fspath(repo), "clone")
        commit(clone, files)
        git(clone, "diff", "--binary", f"--output={patch}", "HEAD^", "HEAD")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            main(["verify", "--repo", os.fspath(repo), "--base", "main", "--patch", os.fspath(patch), "--json"])
    return json.loads(printed.getvalue())


def check(base, case):
    gate = verify(base, case.files)
    reasons = [(each["code"], each["message"], each["detail"]) for each in gate["reasons"]]
    shown = f"{gate['verdict']} {gate['fail_to_pass']} {reasons}"
    assert gate["verdict"] == case.verdict, shown
    assert case.code is None or case.code in [code for code, _, _ in reasons], shown
    if case.witnesses is not None:
        assert [test.rpartition("::")[2] for test in gate["fail_to_pass"]] == list(case.witnesses), shown
