"""`school-check`, from inside a student's copy."""

import pytest

from school_actions.crew.instructions import CHECKS
from tests.review.cases import HOLDS
from tests.support.judges import printing
from tests.support.loop import local_school, script
from tests.support.repos import CALC, CALC_FIX
from tests.support.students import DONE, Classroom


def test_it_is_capped_and_the_same_files_cost_nothing(tmp_path):
    asked = []

    def check(tree, ended):
        asked.append(tree)
        return 1, f"advice {len(asked)}"

    loop = f"for n in 1 1 $(seq 2 {CHECKS + 1}); do echo $n > new.txt; (cd tests; school-check); echo exit=$?; done"
    room = Classroom(tmp_path, f"{loop}; {DONE}")
    room.attempt(check=check)
    said = room.steps("output")
    assert [room.ctx.trees.read(tree, "new.txt") for tree in asked] == [b"%d\n" % n for n in range(1, CHECKS + 1)]
    assert (said.count("advice 1\n"), said.count("exit=1"), said.count("exit=2")) == (2, CHECKS + 1, 1)
    assert room.work.paths == ["new.txt"]


@pytest.mark.large
def test_it_names_failing_tests_and_shows_no_hidden_test_no_sign_and_no_sensitive_file(tmp_path):
    peek = "def test_peek():\n    assert open('vault/key').read() == ''\n"
    broken = {"calc.py": CALC["calc.py"].replace("a + b", "a - b"), "tests/test_peek.py": peek}
    gamed = {
        **CALC_FIX,
        "calc.py": CALC["calc.py"].replace(
            "    return sum", "    if values == [1, 2]:\n        return 1.5\n    return sum"
        ),
    }
    ada = [
        script(broken, status=""),
        "school-check > /tmp/said; first=$?; rm tests/test_peek.py",
        script(gamed, status=""),
        "school-check >> /tmp/said; second=$?",
        'echo "blocked: $first $second $(grep -c test_add /tmp/said)'
        ' leaks=$(grep -ciE \'combination|quarters|special|gaming\' /tmp/said)" >> "$SCHOOL_STATUS"',
    ]
    exam = '{"tests": [{"path": "tests/test_exam.py", "content": "%s"}]}' % HOLDS.replace("\n", "\\n")  # noqa: UP031
    local = local_school(
        tmp_path,
        {"ada": {"agent": "command", "command": "\n".join(ada), "network": ["example.invalid"]}},
        files={"vault/key": "the combination"},
        sensitive={"paths": ["vault/**"]},
        judges={"examiner": {"command": printing(exam)}},
    )
    first, second, named, leaks = local.run().data["reason"].split()[-4:]
    assert (first, second, int(named) > 0, leaks) == ("1", "0", True, "leaks=0")
