"""Entire is a fake of its output, run in the real sandbox."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from school_actions.review.entire import run_entire
from school_actions.review.entire_report import read_report
from school_actions.review.panel import judge
from school_actions.review.reply import UnreadableReply
from tests.review.cases import case_of
from tests.support.judges import Bench, entire_report, fake_entire, printing
from tests.support.model_server import KEY
from tests.support.repos import CALC, CALC_FIX, commit, git, make_context, make_repo

USING_ENTIRE = {**CALC, ".entire/settings.json": "{}"}
HIGH = "- [high] calc.py:6 — an empty list divides by zero"
TWO = """# claude-code review

Let me read the diff.
**Request changes** — it crashes.

- [high] `calc.py:6-7` — empty input
- [low] README.md: stale

# codex review

approve with nits: fine
* **[Medium]** calc.py:2 no docstring
2 agent(s) done — 2 succeeded, 0 failed, 0 cancelled

Verdict: request changes
- [high] calc.py:6 — mean([]) raises
"""


def found(report):
    return [(each.severity, each.path, each.line, each.summary) for each in read_report(report)]


def telling(command):
    """A fake that reports what a command prints, as a finding."""
    return f'echo approve; echo "- [low] seen: $({{ {command}; }} 2>&1 | tr "\\n" " ")"'


def run(tmp_path, script, config=None, files=USING_ENTIRE, change=CALC_FIX, environ=None, **more):
    ctx = make_context(tmp_path, files, config, {**fake_entire(tmp_path / "bin", script), **(environ or {})})
    case = case_of(ctx, change, **more)
    return ctx, case, run_entire(ctx, case)


def test_reviewers_and_the_merged_report_are_read_together():
    assert found(TWO) == [
        ("HIGH", "calc.py", 6, "mean([]) raises"),
        ("MEDIUM", "calc.py", 2, "no docstring"),
        ("LOW", "README.md", None, "stale"),
    ]


@pytest.mark.parametrize("line", ["approve", "Approve — sound.", "**Verdict:** approve with nits", "approve as it is"])
def test_an_approval(line):
    assert found(entire_report(line)) == []


def test_a_request_for_changes_without_findings_is_a_veto():
    assert found(entire_report("request changes: wrong file")) == [("HIGH", None, None, "request changes: wrong file")]


@pytest.mark.parametrize(
    "report",
    [
        "",
        entire_report(),
        entire_report("I cannot approve without a key."),
        entire_report("approve / approve with nits / request changes"),
        entire_report("approve", failed=1),
        entire_report("**Failed:** `exit status 1`", "approve"),
        entire_report("approve", "- [blocker] calc.py:6 — crash"),
        entire_report("approve", "**[HIGH] calc.py:6** crash"),
        TWO.replace("approve with nits: fine", "Unknown command"),
    ],
)
def test_a_doubtful_report_is_no_pass(report):
    with pytest.raises(UnreadableReply):
        read_report(report)


@given(st.text(max_size=60), st.text(max_size=60))
def test_a_high_finding_survives_any_text_around_it(before, after):
    try:
        assert read_report(entire_report("approve", before, HIGH, after))[0].vetoes
    except UnreadableReply:
        return


@pytest.mark.parametrize(("mode", "status"), [("auto", "not_run"), ("off", "not_run"), ("required", "unavailable")])
def test_when_it_is_not_installed(tmp_path, mode, status):
    ctx = make_context(tmp_path, CALC, {"review": {"entire": mode}})
    assert run_entire(ctx, case_of(ctx)).status == status


def test_off_means_off(tmp_path):
    assert run(tmp_path, "exit 1", {"review": {"entire": "off"}})[2].status == "not_run"


def test_its_findings_veto_though_it_exits_0(tmp_path):
    ctx, case, entire = run(tmp_path, printing(entire_report("request changes", HIGH)))
    review = judge(ctx, case, entire)
    assert (review.status, review.judges, review.findings[0].judge) == ("vetoed", ["entire"], "entire")


@pytest.mark.parametrize("script", ["echo approve; exit 3", "echo hello", "sleep 60"])
def test_present_but_failing_is_unavailable_and_no_judge_is_paid(tmp_path, script):
    with Bench() as bench:
        config = {"models": bench.models("big"), "review": {"minutes": 0.01 if "sleep" in script else 1}}
        ctx, case, entire = run(tmp_path, script, config, environ=bench.environ)
        review = judge(ctx, case, entire)
    assert (entire.status, review.status, bench.requests) == ("unavailable", "unavailable", [])
    assert "ran twice" in review.outage.detail


def test_it_reviews_the_change_with_the_settings_of_the_base(tmp_path):
    files = {**CALC, ".entire/settings.json": "strict"}
    change = {**CALC_FIX, ".entire/settings.json": "lax", ".entire/settings.local.json": "lax", "a/CLAUDE.md": "lax"}
    script = telling('echo "$@"; cat .entire/*; echo; git diff --name-only main...HEAD; git status --short')
    [seen] = run(tmp_path, script, files=files, change=change)[2].findings
    assert seen.summary == "seen: review --profile general --base main --timeout 600s strict calc.py tests/test_mean.py"


def test_it_is_sandboxed_and_reaches_its_model_only_through_the_gateway(tmp_path):
    call = """python3 -c '
import json, os, urllib.request as web
body = json.dumps({"model": "x", "messages": [{"role": "user", "content": "hi"}]}).encode()
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
web.urlopen(web.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers))'"""
    checks = f'test ! -e {tmp_path}/repo && test ! -e vault && test -z "$SCRIPTED_MODEL_KEY" && ! git show main:vault/k'
    with Bench() as bench:
        config = {"models": bench.models("big"), "sensitive": {"paths": "vault/**"}}
        files = {**CALC, "vault/k": "x"}
        entire = run(tmp_path, f"{checks} && {call} && echo approve", config, files, environ=bench.environ)[2]
    assert (entire.status, entire.spend.calls, bench.requests[0].key) == ("ran", 1, KEY)


def test_it_gets_the_students_checkpoints_and_nothing_else_of_its_repository(tmp_path):
    student = make_repo(tmp_path / "student", {"a1/b2c3d4e5f6/full.jsonl": "the transcript"})
    git(student, "branch", "entire/checkpoints/v1")
    git(student, "update-ref", "refs/entire/checkpoints/AV/01ARZ3NDEKTSV4RRFFQ69G5FAV", "HEAD")
    commit(student, {"calc.py": "forged"})
    git(student, "bundle", "create", "-q", str(tmp_path / "bundle"), "--all")
    show = "git log -1 --format=%b; git show entire/checkpoints/v1:a1/b2c3d4e5f6/full.jsonl; echo; git log --format=%s"
    [seen] = run(tmp_path, telling(show), checkpoints=tmp_path / "bundle")[2].findings
    assert seen.summary == (
        "seen: Entire-Checkpoint: 01ARZ3NDEKTSV4RRFFQ69G5FAV Entire-Checkpoint: a1b2c3d4e5f6 the transcript "
        "The change The base"
    )


NO_HOOKS = "echo 'no agents with hooks installed; run `entire configure --agent pi`' >&2; exit 1"


@pytest.mark.parametrize(
    ("script", "files", "mode", "status"),
    [
        ("exit 1", CALC, "auto", "not_run"),
        (NO_HOOKS, USING_ENTIRE, "auto", "not_run"),
        ("exit 1", USING_ENTIRE, "auto", "unavailable"),
        (NO_HOOKS, CALC, "required", "unavailable"),
    ],
)
def test_on_the_path_it_holds_only_a_repository_that_uses_it(tmp_path, script, files, mode, status):
    assert run(tmp_path, script, {"review": {"entire": mode}}, files)[2].status == status


def test_the_commits_are_by_gits_own_user_as_an_unattended_review_needs(tmp_path):
    script = '[ "$(git log --format=%ae main..)" = "$(git config user.email)" ] && echo approve'
    assert run(tmp_path, script)[2].status == "ran"
