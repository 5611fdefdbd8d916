"""The GitHub forge against the fake: each write happens once, whatever goes wrong on the way."""

import pytest

from school_actions.core.errors import InputError
from school_actions.forge import reviews
from school_actions.forge.base import CommitStatus, ForgeError, PullsForbidden, Refused, Remark
from school_actions.forge.settings import Requirement, Settings
from tests.support.github.hub import ADMIN
from tests.support.repos import CALC_FIX

PASSED = CommitStatus("school/verify", "success", "verified")


@pytest.fixture
def pull(hub):
    hub.push("school/1", CALC_FIX)
    return hub.pulls[hub.open_pull("school/1")]


def test_a_null_body_is_empty_text(hub, forge):
    issue = forge.issue(hub.open_issue("Only a title", None, ["school"]))
    assert (issue.text, issue.body, issue.labels, issue.source) == ("Only a title", "", ["school"], "github")


def test_a_missing_issue_or_a_pull_request_is_bad_input(forge, pull):
    with pytest.raises(InputError, match="no issue #9"):
        forge.issue(9)
    with pytest.raises(InputError, match="is a pull request"):
        forge.issue(pull.number)


def test_only_write_access_counts(hub, forge):
    hub.people["gone"] = None
    people = ("alice", "bob", "trish", "mallory", "gone", "dependabot[bot]", "")
    assert [who for who in people if forge.may_write(who)] == ["alice", "bob"]


def test_labelled_reads_every_page_and_leaves_out_pull_requests(hub, forge, pull):
    hub.label(pull.number, "school")
    numbers = [hub.open_issue("Bug", labels=["School"]) for _ in range(101)]
    hub.close(numbers.pop())
    hub.open_issue("Other", labels=["bug"])
    assert [issue.number for issue in forge.labelled("school")] == numbers
    assert len(hub.api_calls) == 2


def test_a_label_vouches_only_for_the_text_that_it_was_put_on(hub, forge):
    number = hub.open_issue("Bug", "Text", by="mallory")
    assert forge.labeller(number, "school") is None
    for edit in ({"body": "Do something else"}, {"title": "Something else"}):
        hub.label(number, "school", "bob")
        assert forge.labeller(number, "school") == "bob"
        hub.edit(number, **edit, by="mallory")
        assert forge.labeller(number, "school") is None
    hub.label(number, "school", "triage[bot]")
    assert forge.labeller(number, "school") is None


@pytest.mark.parametrize("fault", [None, 500, "rate", "lost", "502-after"])
def test_every_write_happens_once(hub, forge, fault):
    number, head = hub.open_issue("Bug"), hub.push("school/1", CALC_FIX)
    for path in ("/pulls$", "/statuses/", "/reviews$", "/dispatches$", "/issues/1/comments", "/issues/2/comments"):
        hub.fail("POST", path, fault, times=1 if fault else 0)
    for _ in range(2):
        forge.set_statuses(head, [PASSED])
        made = forge.propose("school/1", "main", "Fix", "Evidence", False)
        forge.advise(made.number, head, "Advice", [])
        forge.show(number, "task", "Working")
        forge.tell(made.number, "held", "@alice, look")
    forge.dispatch("school.yml", "1")
    assert not any(each.times for each in hub.faults)
    assert [len(each) for each in (hub.pulls, hub.all_statuses, hub.pulls[2].reviews, hub.dispatches)] == [1] * 4
    assert [(comment.number, comment.edits) for comment in hub.all_comments] == [(1, 0), (2, 0)]


def test_a_time_out_after_the_write_took_effect(hub):
    number = hub.open_issue("Bug")
    hub.forge().issue(number)  # the fake loads its description, which is no part of the time-out
    hub.fail("POST", "/comments", "late")
    assert hub.forge(seconds=3).show(number, "task", "Working") == hub.comments(number)[0].id
    assert len(hub.comments(number)) == 1


def test_retries_are_bounded(hub, forge):
    hub.fail("GET", "", 503, times=99)
    with pytest.raises(ForgeError, match=r"4 tries \(status 503\)"):
        forge.default_branch()
    assert len(hub.calls) == 4
    assert hub.waits == sorted(hub.waits)


def test_rate_limits(hub, forge):
    hub.fail("GET", "", 429)
    assert forge.may_write("bob")
    assert hub.waits == [60]
    hub.fail("GET", "", "quota")
    with pytest.raises(ForgeError, match="30 more minutes") as caught:
        forge.may_write("bob")
    assert not isinstance(caught.value, Refused)
    assert hub.waits == [60]


def test_many_writes_are_paced(hub, forge):
    known = forge.show(hub.open_issue("Bug"), "task", "Working")
    for number in range(60):
        forge.show(1, "task", str(number), known)
    assert len(hub.waits) == 1


def test_a_wrong_or_weak_token_names_the_fix(hub):
    with pytest.raises(Refused, match="expired"):
        hub.forge("ghs_wrong").default_branch()
    with pytest.raises(Refused, match="permissions:"):
        hub.forge(hub.token({"issues": "read"})).tell(hub.open_issue("Bug"), "held", "Look")


def test_the_setting_that_forbids_pull_requests(hub, forge):
    hub.push("school/1", CALC_FIX)
    hub.may_open_pulls = False
    with pytest.raises(PullsForbidden, match="Allow GitHub Actions to create and approve pull requests"):
        forge.propose("school/1", "main", "Fix", "Evidence", False)
    assert forge.compare_url("main", "school/1") == f"{hub.url}/alice/app/compare/main...school/1?expand=1"


def test_the_open_pull_request_is_updated(hub, forge, pull):
    again = forge.propose("school/1", "main", "T" * 300, "Newer", True)
    assert (again.number, again.draft, pull.draft, pull.body, len(pull.title)) == (1, True, True, "Newer", 250)
    forge.mark_ready(1)
    assert not pull.draft
    forge.close_pull(1)
    assert forge.propose("school/1", "main", "Fix", "", False).number == 2


def test_a_plan_without_drafts_still_gets_its_pull_request(hub, forge):
    hub.push("school/1", CALC_FIX)
    hub.has_drafts = False
    assert not forge.propose("school/1", "main", "Fix", "", True).draft


def test_what_became_of_pull_requests_takes_one_call(hub, forge, pull):
    hub.push("theirs", {"b": "1"})
    hub.open_pull("theirs", by="mallory", fork=True)
    merged = hub.merge(pull.number)
    seen = [(each.number, each.state, each.fork, each.merge_commit) for each in forge.recent_pulls()]
    assert seen == [(1, "merged", False, merged), (2, "open", True, None)]
    assert len(hub.api_calls) == 1
    forge.close_pull(1)


def test_a_status_is_short_ascii_and_posted_only_on_change(hub, forge):
    head, long = hub.tip("main"), CommitStatus("school/verify", "failure", "\U0001f4a5 café\n" + "x" * 500)
    for status in (long, long, PASSED):
        forge.set_statuses(head, [status])
    assert [status["description"][:7] for status in hub.all_statuses] == ["cafe xx", "verifie"]
    assert forge.statuses(head) == [PASSED]


def test_a_long_body_keeps_its_marker_and_closes_its_code_block(hub, forge):
    number = hub.open_issue("Bug")
    for _ in range(2):
        forge.show(number, "task", "````\n```\n" + "検" * 70_000)
    (comment,) = hub.comments(number)
    assert len(comment.body.encode()) <= 60_000
    assert "検\n````\n" in comment.body


def test_our_comment_is_found_under_another_identity_and_never_in_a_persons(hub, forge):
    number = hub.open_issue("Bug")
    for _ in range(100):
        hub.comment(number, "+1", "mallory")
    ours = forge.show(number, "task", "Working")
    forged = hub.comments(number)[-1].body
    hub.comment(number, forged, "mallory")
    hub.comment(number, f"Echo: {forged}", "echo[bot]")
    assert hub.forge(hub.token(who="our-app[bot]")).show(number, "task", "Done") == ours
    assert [comment.id for comment in hub.all_comments if comment.edits] == [ours]


def test_a_persons_token_finds_its_own_comment_and_a_deleted_one_is_replaced(hub):
    number, forge = hub.open_issue("Bug"), hub.forge(hub.token(who="bob"))
    first = forge.show(number, "a --> b", "Working")
    assert forge.show(number, "a --> b", "Done") == first
    hub.all_comments.clear()
    assert forge.show(number, "a --> b", "Done", known=first) == hub.comments(number)[0].id != first


def test_advice_is_inline_only_where_the_diff_has_the_line(hub, forge, pull):
    remarks = [Remark("On it", "calc.py", 6), Remark("Off it", "calc.py", 1), Remark("Nowhere")]
    forge.advise(pull.number, pull.head, "Advice", remarks)
    (review,) = pull.reviews
    assert [(comment["path"], comment["line"]) for comment in review["comments"]] == [("calc.py", 6)]
    assert review["body"].endswith("- `calc.py:1`: Off it\n- Nowhere")
    hub.review(pull.number, "Nearly", [{"path": "calc.py", "line": 6, "body": "Use statistics"}], "bob")
    assert [(each.author, each.body) for each in reviews.submitted(forge.api, pull.number)] == [("bob", "Nearly")]


def test_runs_and_artifacts(hub, forge):
    hub.runs |= {"7/1": "completed", "7/2": "in_progress"}
    assert [forge.run_alive(*run) for run in (("7", 1), ("7", 2), ("8", 1))] == [False, True, False]
    assert hub.forge(hub.token({})).run_alive("7", 2) is None
    hub.artifacts += [{"id": 1, "run": 7, "name": "school-bag-1"}, {"id": 3, "run": 7, "name": "board"}]
    hub.artifacts += [{"id": 2, "run": 7, "name": "school-bag-2", "files": {"bag.tar": b"packed"}}]
    assert (forge.artifact("7", "school-bag-"), forge.artifact("8", "school-bag-")) == (b"packed", None)
    hub.fail("DELETE", "", "lost")
    forge.delete_artifacts("7", "school-bag-")
    assert [artifact["name"] for artifact in hub.artifacts] == ["board"]


def test_settings_that_cannot_be_read_are_unknown(hub, forge):
    hub.secrets, hub.variables, hub.may_open_pulls = ["OPENAI_API_KEY"], {"A": "1"}, False
    admin, workflow = Settings(hub.forge(hub.token(ADMIN, "alice")).api), Settings(forge.api)
    for settings, expected in ((admin, (False, ["OPENAI_API_KEY"], "1")), (workflow, (None, None, None))):
        assert (settings.may_open_pulls(), settings.secrets(), settings.variable("A")) == expected
    assert workflow.required_statuses("main") == []
    hub.fail("GET", "/rules/", 403)
    assert workflow.required_statuses("main") is None


def test_labels_and_a_ruleset_are_made_once(hub, forge):
    checks = [{"context": "school/verify", "integration_id": 7}, {"context": "school/review", "integration_id": 15368}]
    parameters = {"strict_required_status_checks_policy": False, "required_status_checks": checks}
    ruleset = {
        "name": "school",
        "target": "branch",
        "enforcement": "active",
        "conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
        "rules": [{"type": "required_status_checks", "parameters": parameters}, {"type": "deletion"}],
    }
    with pytest.raises(Refused):
        Settings(forge.api).add_ruleset(ruleset)
    admin = Settings(hub.forge(hub.token(ADMIN, "alice")).api)
    hub.fail("POST", "/rulesets", "lost")
    assert [admin.add_ruleset(ruleset) for _ in range(2)] == [True, False]
    assert [admin.add_label("school", "1d76db", "Work on this") for _ in range(2)] == [True, False]
    assert (admin.labels(), len(hub.rulesets)) == (["school"], 1)
    hub.protection = [{"context": "ci", "app_id": None}]
    expected = [Requirement("ci", None), Requirement("school/review", None), Requirement("school/verify", 7)]
    assert Settings(forge.api).required_statuses("main") == expected
    assert ({rule["type"] for rule in admin.rules("main")}, admin.rules("other")) == (
        {"deletion", "required_status_checks"},
        [],
    )
