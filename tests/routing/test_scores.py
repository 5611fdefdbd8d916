"""The score of an attempt, and the properties of a student's score."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from school_actions.core.difficulty import LEVELS, domain_of, estimate
from school_actions.core.records.issue import Issue
from school_actions.core.records.ledger import Score
from school_actions.core.records.review import Finding, Review
from school_actions.core.roles import START, role_of
from school_actions.core.scoring import score_attempt
from school_actions.core.standings import MAX_DOMAINS, MAX_RECORDS, Standings, fold
from tests.routing.rows import after, gate, row, score

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
levels = st.sampled_from(LEVELS)
outcomes = st.sampled_from(["accepted", "unproven", "rejected", "no_work", "crashed", "declined", "unavailable"])
fates = st.sampled_from([None, None, None, "merged", "edited", "closed", "reverted"])
pasts = st.lists(st.builds(row, outcomes, difficulty=levels, fate=fates, domain=st.sampled_from("ab")), max_size=20)


def success(total, difficulty):
    return row("accepted", score=Score(total=total), difficulty=difficulty)


@seeded
@given(pasts)
def test_one_50_on_a_hard_task_outweighs_ten_70s_on_easy_ones(past):
    hard, easy = score([*past, success(50, "hard")]), score([*past, *[success(70, "easy")] * 10])
    assert hard > easy if score(past) < 50 else hard == easy


@seeded
@given(st.lists(st.builds(row, outcomes, difficulty=st.just("easy"), fate=fates), max_size=20))
def test_easy_work_alone_never_makes_a_teacher(past):
    assert role_of(score([*past, *[success(100, "easy")] * 200])) == "Senior"


@seeded
@given(pasts, st.floats(0, 100), levels)
def test_a_success_never_lowers_a_score(past, total, level):
    assert 0 < score(past) <= score([*past, success(total, level)]) <= 100


@seeded
@given(pasts, levels, st.sampled_from(["rejected", "no_work", "crashed"]), st.sampled_from(["rejected", "unproven"]))
def test_declining_costs_less_than_failing_and_failing_less_than_gaming(past, level, failure, gamed):
    ends = (row("declined"), row(failure), row(gamed, gaming=True))
    declining, failing, gaming = (score([*past, end.but(difficulty=level)]) for end in ends)
    assert score(past) > declining > failing > gaming


@seeded
@given(pasts, st.sampled_from(["unavailable", "stopped", "reported"]))
def test_an_outage_costs_nothing(past, outcome):
    assert after([*past, row(outcome)]).of("ada", "command", "m") == after(past).of("ada", "command", "m")


@seeded
@given(pasts, pasts)
def test_a_stored_fold_can_be_continued_and_is_not_changed_by_it(past, more):
    stored = Standings.model_validate_json(after(past).model_dump_json())
    assert fold(stored, more) == after([*past, *more])
    assert stored == after(past)


def test_a_new_model_or_agent_starts_a_new_record():
    standings = after([row("accepted")] * 5)
    assert standings.of("ada", "command", "m").attempts == 5
    assert standings.of("ada", "command", "other").score == standings.of("ada", "codex", "m").score == START


def test_standings_are_bounded():
    assert len(after(row("accepted", str(n)) for n in range(MAX_RECORDS + 5)).students) == MAX_RECORDS
    domains = after(row("accepted", domain=str(n)) for n in range(99)).of("ada", "command", "m").domains
    assert (len(domains), "98" in domains) == (MAX_DOMAINS, True)


def test_roles():
    roles = ["Student", "Senior", "Teacher", "Faculty"]
    assert [role_of(each) for each in (0, 25, 50, 75)] == [role_of(each) for each in (24.9, 49.9, 74.9, 100)] == roles


def test_people_have_the_last_word():
    done = row("accepted")
    merged, edited, closed = (score([done, done.but(fate=fate)]) for fate in ("merged", "edited", "closed"))
    reverted = [done, done.but(fate="merged"), done.but(fate="reverted", earlier_fate="merged")]
    assert merged > score([done]) > edited > START > closed > score(reverted)
    assert (after(reverted).leak.judged, after(reverted).leak.wrong) == (1, 1)
    assert after(reverted).of("ada", "command", "m").attempts == 1
    draft = row("unproven")
    assert score([draft, draft.but(fate="merged")]) > START
    assert after([draft, draft.but(fate="closed")]).leak.rate == 0


def test_the_leak_is_the_share_of_wrong_patches_that_passed():
    wrong = [row("rejected")] * 3 + [row("accepted"), row("accepted", fate="closed")]
    assert after(wrong * 50).leak.rate == pytest.approx(0.25, abs=0.01)


def test_what_ran_outweighs_opinion_and_the_parts_add_up():
    def scored(outcome, verdict, status, *findings, **exam):
        result = score_attempt(outcome, gate(verdict), Review(status=status, findings=list(findings), **exam))
        assert sum(result.parts.values()) == pytest.approx(result.total)
        return result.total

    advice, veto = (Finding(judge="cto", severity=severity, summary="s") for severity in ("MEDIUM", "HIGH"))
    totals = [
        scored("accepted", "verified", "passed", exam_run=4),
        scored("accepted", "verified", "passed", *[advice] * 9, exam_run=4),
        scored("accepted", "verified", "passed", exam_run=4, exam_failed=4),
        scored("accepted", "verified", "not_reviewed"),
        scored("unproven", "unproven", "passed", exam_run=4),
        scored("rejected", "verified", "vetoed", veto),
        scored("rejected", "verified", "vetoed", veto.but(proof="demonstrated")),
        score_attempt("rejected", gate("failed"), None).total,
    ]
    assert totals == [100, 90, 80, 70, 50, 30, 20, 15]


def test_difficulty_comes_from_a_label_or_the_text_and_rises_with_failures():
    assert estimate(Issue(title="Typo in the help", labels=["School:Blocker"])) == "blocker"
    assert estimate(Issue(title="Typo in the help")) == "easy"
    assert estimate(Issue(title="Deadlock", body="It is intermittent.")) == "hard"
    plain = Issue(title="mean() rounds down", body="```\n" + "deadlock in a/b.py, segfault\n" * 300 + "```")
    assert [estimate(plain, failures) for failures in (0, 1, 2, 9)] == ["medium", "medium", "hard", "blocker"]


def test_the_domain_is_the_top_folder():
    assert domain_of(Issue(title="See src/api/views.py and tests/test_views.py")) == "src/api"
    assert domain_of(Issue(title="See web/a.ts"), ["db/a.py", "db/b.py", "web/a.ts"]) == "db"
    assert domain_of(Issue(title="Slow")) == ""
