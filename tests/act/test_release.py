"""scripts/release.py, on a copy of the toolkit."""

import shutil
import subprocess
import sys

import pytest

from school_actions import __version__
from tests.support.act import toolkit


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(toolkit.ROOT / "scripts", toolkit.copy_to(tmp_path) / "scripts")
    return tmp_path


def release(copy, *arguments):
    command = [sys.executable, copy / "scripts/release.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def texts(root):
    return [path.read_text() for path in (*toolkit.action_files(root), *toolkit.workflow_files(root))]


def test_every_sibling_ref_gets_the_exact_tag_and_nothing_else_changes(copy):
    before, tag = texts(copy), f"v{__version__}"
    assert release(copy, tag).returncode == 0
    ours = {ref for text in texts(copy) for ref in toolkit.used_in(text) if ref.startswith("school-core/")}
    assert {ref.partition("@")[2] for ref in ours} == {tag}
    assert {
        f"school-core/loop{part}@{tag}" for part in ("", "/actions/gate", "/.github/workflows/school-loop.yml")
    } < ours
    assert [text.replace(f"@{tag}\n", "@v1\n") for text in texts(copy)] == before
    assert "Pinned 0 files" in release(copy, tag).stdout


@pytest.mark.parametrize(("tag", "said"), [("v1", "not an exact tag"), ("v99.0.0", "__version__")])
def test_a_moving_tag_or_another_version_is_refused(copy, tag, said):
    before, done = texts(copy), release(copy, tag)
    assert (done.returncode, texts(copy)) == (1, before)
    assert said in done.stderr
