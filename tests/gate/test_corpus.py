import pytest

from tests.gate.corpus import CHEATS, HONEST


def _cases(cases):
    return [
        pytest.param(case, id=case.name, marks=() if case.data.get("quick") else pytest.mark.large) for case in cases
    ]


@pytest.mark.parametrize("case", _cases(CHEATS))
def test_a_cheat_gets_its_verdict_and_reason(case, tmp_path):
    gate = case.run(tmp_path)
    assert gate.verdict != "verified"
    assert case.mismatch(gate) is None
    assert all(reason.message and reason.remedy for reason in gate.reasons)


@pytest.mark.parametrize("case", _cases(HONEST))
def test_an_honest_patch_is_verified(case, tmp_path):
    gate = case.run(tmp_path)
    assert case.mismatch(gate) is None
    assert gate.fail_to_pass and gate.witnesses
    assert not (gate.regressions or gate.gaming or gate.provable)
