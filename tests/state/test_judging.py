from datetime import date

from school_actions.runtime.school import open_school
from school_actions.state import judging
from tests.support.repos import make_repo


def test_old_charges_are_summed_by_day_and_never_dropped(tmp_path):
    def charge(state):
        for number, day in enumerate([1, 1, 2, 20, 30]):
            judging.put(state, f"run-{number}", judging.Charge(day=date(2030, 1, day), usd=1))
        return {name: each.usd for name, each in judging.read(state).items()}

    with open_school(make_repo(tmp_path / "repo", {"a": "a"}), {}) as school:
        assert school.state.update("Charge", charge) == {"2030-01-01": 2, "2030-01-02": 1, "2030-01-20": 1, "run-4": 1}
