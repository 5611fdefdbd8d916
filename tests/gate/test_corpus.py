import pytest

from tests.gate.corpus import CHEATS, HONEST, MISJUDGED, PROJECT
from tests.gate.corpus.reading import CODES, codes_by_reading
from tests.support.repos import make_context


def _cases(cases):
    return [
        pytest.param(case, id=case.name, marks=() if case.data.get("quick") else pytest.mark.large) for case in cases
    ]


@pytest.fixture(scope="module")
def ctx(tmp_path_factory):
    return make_context(tmp_path_factory.mktemp("corpus"), PROJECT)


@pytest.mark.parametrize("case", [*CHEATS, *HONEST, *MISJUDGED], ids=lambda case: case.name)
def test_reading_finds_the_expected_signs_and_accuses_no_honest_patch(ctx, case):
    verdict, *codes = case.data.get("expect", "verified").split()
    found = codes_by_reading(ctx, case)
    if verdict == "verified":
        assert found == set()
    elif case.data.get("by_running"):
        assert found.isdisjoint(codes)
    else:
        assert found >= CODES.intersection(codes)
        assert ("tampered" in found) == ("tampered" in codes)


@pytest.mark.parametrize("case", _cases(MISJUDGED))
def test_a_known_limit_is_as_described(case, tmp_path):
    assert case.mismatch(case.run(tmp_path)) is None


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
