"""Input far past each limit, given to the real program under a memory cap that could not hold it."""

import resource
import subprocess

import pytest

from school_actions.core.limits import MIB
from tests.support.loop import FIXES, PROGRAM, environment, local_school, script
from tests.support.repos import git

CAP, HUGE = 400 * MIB, 450 * MIB
FLOOD = f"head -c {HUGE} /dev/zero | tr '\\0' x"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


def capped(school, *args):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, resource.RLIM_INFINITY))

    argv = [*PROGRAM, *map(str, args), "--repo", school.repo]
    done = subprocess.run(argv, env=environment(), preexec_fn=cap, capture_output=True, text=True, check=False)
    assert "MemoryError" not in done.stderr, done.stderr
    return done.returncode, done.stdout + done.stderr


def huge(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(HUGE)
    return path


def committed(school, path):
    git(school.repo, "-c", "core.compression=1", "add", path)
    git(school.repo, "commit", "-qm", "Add it")


def test_an_issue_a_patch_and_an_alias_bomb(tmp_path):
    school, file = local_school(tmp_path, {"ada": FIXES}), huge(tmp_path / "huge")
    code, said = capped(school, "run", "--issue-file", file)
    assert (code, "limit of 1 MiB" in said) == (2, True)
    code, said = capped(school, "verify", "--base", "main", "--patch", file)
    assert (code, "limit is 20 MiB" in said) == (1, True)
    (school.repo / ".github/school.yml").write_text(BOMB)
    committed(school, ".github")
    code, said = capped(school, "report")
    assert (code, "aliases expanded" in said) == (2, True)


@pytest.mark.large
@pytest.mark.parametrize("path", [".github/school.yml", ".github/school/anchors.yaml"])
def test_a_committed_file(tmp_path, path):
    school = local_school(tmp_path, {"ada": FIXES})
    committed(school, huge(school.repo / path))
    code, said = capped(school, "context", "--issue-file", school.issue)
    assert (code, "256 KiB" in said) == (2, True)


@pytest.mark.large
@pytest.mark.parametrize(
    ("student", "config", "outcome"),
    [
        (f'{FLOOD} >> "$SCHOOL_STATUS"', {}, "crashed"),
        (f"{FLOOD}\n{FIXES}", {}, "accepted"),
        (f"{FLOOD} > big.txt\n{FIXES}", {}, "rejected"),
        (f"{FIXES}", {"judges": {"cto": {"command": FLOOD}}}, "unavailable"),
        (
            script({"tests/test_loud.py": f"import os\n\n\ndef test_loud():\n    assert os.system({FLOOD!r})\n"}),
            {},
            "rejected",
        ),
    ],
    ids=["status", "output", "patch", "judge", "test-output"],
)
def test_what_a_student_a_test_or_a_judge_writes(tmp_path, student, config, outcome):
    school = local_school(tmp_path, {"ada": student}, **config)
    assert f"ada: {outcome}," in capped(school, "run", "--issue-file", school.issue)[1]
