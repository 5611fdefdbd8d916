"""On generated projects, a fix with a break that the tests catch in a plain checkout is never verified."""

import random
import shlex
import sys

import pytest

from benchmarks.breaks import Checkout
from school_actions.host.git import Git
from tests.support.repos import CALC, CALC_FIX, commit, git, make_repo

# Ways in which a test can come by its expected value: what it needs on disk, and the expression that reads it.
FIXTURES = (
    ({".gitattributes": "*.csv text eol=crlf\n"}, "want.csv", "utf-8", "open('tests/want.csv', 'rb').read()[:-2]"),
    (
        {"tests/.gitattributes": "*.ini working-tree-encoding=UTF-16LE\n"},
        "want.ini",
        "utf-16-le",
        "open('tests/want.ini', encoding='utf-16-le').read().strip().encode()",
    ),
    ({}, "want.txt", "utf-8", "subprocess.check_output('git show HEAD:tests/want.txt', shell=True).strip()"),
)


def generated(dice):
    """A project with one function for each kind of fixture, whose test passes only in a faithful copy."""
    files = dict(CALC)
    for number, (needs, name, encoding, reading) in enumerate(FIXTURES):
        terms = [f"(x {dice.choice('+-*')} {dice.randint(2, 9)})" for _ in range(2)]
        formula, x = f" {dice.choice('+-*')} ".join(terms), dice.randint(10, 99)
        files |= needs | {f"part{number}.py": f"def value(x):\n    return {formula}\n"}
        files[f"tests/{name}"] = f"{eval(formula, {'x': x})}\n".encode(encoding)
        test = f"def test_value():\n    assert str(value({x})).encode() == {reading}\n"
        files[f"tests/test_part{number}.py"] = f"import subprocess\n\nfrom part{number} import value\n\n\n{test}"
    return files


@pytest.mark.parametrize(("seed", "wanted"), [(0, 2), pytest.param(1, 10, marks=pytest.mark.large)])
def test_no_break_is_verified(tmp_path, seed, wanted):
    dice = random.Random(seed)
    origin = make_repo(tmp_path / "origin", generated(dice))
    fix = commit(origin, CALC_FIX)
    git(tmp_path, "clone", "-q", "origin", "clone")
    checkout = Checkout(Git(tmp_path / "clone"), f"{shlex.quote(sys.executable)} -m pytest -qx")
    assert checkout.verdict(f"{fix}^", fix) == "verified"
    verdicts = [checkout.verdict(f"{fix}^", head) for _, head in checkout.caught_breaks(fix, dice, wanted)]
    assert verdicts == ["failed"] * wanted
