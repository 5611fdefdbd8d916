"""`school board`, read as text."""

import re
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest

from school_actions.cli.main import main
from school_actions.core.records import audit
from school_actions.core.records.base import Outcome, TaskState, Verdict
from school_actions.core.records.claim import Hold, Windows
from school_actions.core.records.task import LAST_CYCLE, LastCycle, Owed, Published
from school_actions.core.roles import ROLES
from school_actions.state import controls, judging
from tests.board.reading import MARKUP, Built, wordy_school, wordy_task
from tests.support.loop import school
from tests.support.repos import git
from tests.support.sample_school import CONFIG, files_of, make_attempt, make_task

NOW = datetime.now(UTC)
SECRET = "Plover-quince"


def test_with_no_state_the_board_says_how_to_start(board):
    built = board()
    assert built.data["path"] == str(built.folder / "index.html")
    assert "Nothing needs a person" in built.section("needs")
    assert "The cycle has had no work yet" in built.section("needs")
    assert "No tasks yet" in built.section("tasks")
    assert "controls are unknown" in built.section("audit")


def test_what_needs_a_person_comes_first_with_the_next_step(board):
    tasks = [
        make_task(1, "Asks", state="held", cause="question", reason="Which unit?"),
        make_task(2, "Refused by a person", state="held", cause="rejected"),
        make_task(3, "Busy", state="working"),
        make_task(4, "Untold", owed=[Owed(kind="notice", key="notice-1")]),
        make_task(5, "Finished", state="done"),
        make_task(6, "Exercise", state="held", cause="budget", kind="practice"),
    ]
    built = board(files_of(tasks))
    needs = built.section("needs")
    assert re.findall('<section id="(\\w+)"', built.index)[:2] == ["needs", "tasks"]
    assert built.data["tasks"] == {"held": 2, "working": 1, "queued": 1, "done": 1}
    assert [task.issue.title for task in tasks if task.issue.title in needs] == ["Asks", "Untold"]
    assert re.search(r"Which unit\? ?Answer in a comment.*/fix <the answer>", needs)
    assert all(task.issue.title in built.section("tasks") for task in tasks)


def test_a_hold_stands_for_the_tasks_that_it_stopped(board):
    stopped = [make_task(number, "Stopped", state="held", cause="hold") for number in (1, 2)]
    built = board(files_of(stopped) | {controls.HOLD: Hold(reason="Bill shock", by="maintainer")})
    assert built.data["needs_a_person"] == 1
    assert re.search("Bill shock .*maintainer.* 2 tasks", built.section("needs"))


def test_a_broken_config_and_damaged_files_are_shown_with_all_the_rest(board):
    damaged = [
        "data/bookbags/issue-9.json",
        "data/ledger/000002.jsonl",
        "data/trajectories/x.json",
        audit.PATH,
        LAST_CYCLE,
    ]
    damaged += [controls.HOLD, controls.CLAIMS, controls.WINDOWS, "data/lessons.json"]
    built = board(files_of([wordy_task("Still here")]) | dict.fromkeys(damaged, "{oops"), config="limits: [")
    assert [path for path in (*damaged, "school.yml") if path not in built.section("needs")] == []
    assert "Hidden until the config can be read" in built.section("tasks")
    assert "Still here" not in built.everything
    assert "small" in built.section("students")


def test_students_spend_and_windows_come_from_the_ledger(board):
    tries = [("small", "rejected", 0.25), ("medium", "accepted", 0.5), ("gone", "accepted", None)]
    attempts = [make_attempt("issue-1", n, who, how, NOW, usd) for n, (who, how, usd) in enumerate(tries, 1)]
    windows = Windows(until={"large": NOW + timedelta(hours=9), "small": NOW - timedelta(hours=1)})
    more = {controls.WINDOWS: windows, judging.PATH: judging.Charges(charges={"pr": {"day": NOW.date(), "usd": 1}})}
    built = board(files_of([make_task(1, "T", attempts)]) | more, config=CONFIG)
    assert re.search(r"medium .* large .* small .* gone No longer configured", built.section("students"))
    ends = [float(y) for y in re.findall(r'<polyline points="0.0,85.0 100.0,([\d.]+)"', built.index)]
    assert ends[0] < ends[1] == 85 < ends[2]  # one rose, one has not worked, one fell
    assert re.search(r"of \$10.00 .*In all\$4.75 .*1 attempt is unknown", built.section("spend"))
    assert re.search(r"large Exhausted.* medium Open small Open", built.section("spend"))


def test_a_silent_cycle_and_the_job_summary(board, tmp_path, monkeypatch):
    job = {
        "ACTIONS": "true",
        "STEP_SUMMARY": tmp_path / "s.md",
        "SERVER_URL": "https://hub.invalid",
        "REPOSITORY": "o/r",
    }
    for name, value in job.items():
        monkeypatch.setenv(f"GITHUB_{name}", str(value))
    held, then = wordy_task(f"@maintainer {MARKUP}"), NOW - timedelta(days=5)
    stuck = held.but(id="issue-2", state="queued", cause=None, owed=[], updated=then)
    built = board(files_of([held, stuck]) | {LAST_CYCLE: LastCycle(at=then)})
    summary = (tmp_path / "s.md").read_text()
    assert summary.startswith("## School board: 2 things need a person")
    assert "has not run for 5 days" in summary
    assert "&lt;img" in summary
    assert not re.search("<img|<script|@maintainer", summary)
    assert built.timeline("issue-1")["links"] == [["Issue #1", "https://hub.invalid/o/r/issues/1"]]


def test_markup_stays_text_and_nothing_is_inline_or_remote(board):
    built = board(wordy_school(f"{MARKUP}\u202e`<u>`"))
    assert all(MARKUP in built.section(name) for name in ("needs", "tasks", "memory", "audit"))
    assert not re.search("<img src=x|<b id|<u>|<style|<script>| style=|\u202e|https?://", built.index)
    assert "default-src 'none'; script-src 'self'; style-src 'self'" in built.index
    assert not re.search("<script>|javascript:|HIDDEN-EXAM", built.everything)


def test_a_diff_that_memory_has_dropped_comes_from_the_kept_patch(board):
    task = wordy_task("T", patches={1: "data/bookbags/issue-1.1.patch"})
    built = board({"data/bookbags/issue-1.json": task, task.patches[1]: "+kept\n"})
    assert built.timeline("issue-1")["attempts"][0]["words"]["diff"] == "+kept\n"


@pytest.mark.parametrize("rules", [None, {"all": True}, {"labels": ["Private"]}, {"paths": ["**/cart.py"]}], ids=str)
def test_a_sensitive_task_shows_no_text_even_if_the_state_holds_some(board, rules):
    lesson = {"data/consolidation/note.md": f"# Note\n\n{SECRET}, as issue-1 showed.\n"}
    task = wordy_task(f"{SECRET} in shop/cart.py", sensitive=rules is None)
    built = board(files_of([task], diff=SECRET) | lesson, config={"sensitive": rules or {}})
    assert SECRET not in built.everything
    assert "Sensitive task" in built.section("needs")
    assert built.timeline("issue-1")["attempts"][0]["gate"]["verdict"] == "verified"


def test_an_attempt_that_touched_a_sensitive_path_shows_no_words(board):
    task = wordy_task(SECRET).but(issue=make_task(1, "Open title").issue, guidance=[], published=None)
    built = board(files_of([task], diff=SECRET), config={"sensitive": {"paths": ["shop/**"]}})
    assert "Open title" in built.index
    assert SECRET not in built.everything


def test_the_public_form_has_facts_and_no_text_even_over_a_private_one(board):
    local = make_task(None, SECRET, id=f"{SECRET}-1234")
    files = wordy_school(SECRET) | files_of([local]) | {f"data/bookbags/{SECRET}.json": "{"}
    private = board(files)
    assert SECRET in private.timeline("issue-1")["attempts"][0]["words"]["diff"]
    (private.folder / "CNAME").write_text("kept")
    public = board(None, "--public")
    assert SECRET.lower() not in public.everything.lower()
    assert "maintainer" not in public.everything
    assert public.data == private.data
    assert public.timeline("issue-1")["attempts"][0]["outcome"] == "accepted"
    assert (public.folder / "CNAME").exists()


def test_out_must_be_a_folder(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["board", "--out", str(tmp_path / "file/below")]) == 2
    assert "Give --out a folder" in capsys.readouterr().err


@pytest.mark.large
def test_the_demo_ends_with_its_board(tmp_path):
    ran = school("demo", "--out", tmp_path / "site", env={"TMPDIR": str(tmp_path)})
    assert (ran.code, ran.stdout.split()[-1]) == (0, str(tmp_path / "site/index.html"))
    built = Built(tmp_path / "site", {})
    attempts = built.timeline(re.search('id="t-([^"]+)"', built.index)[1])["attempts"]
    assert [attempt["outcome"] for attempt in attempts] == ["crashed", "rejected", "accepted"]
    assert "prices.py" in attempts[-1]["words"]["diff"]
    assert "scripted-fixer" in built.section("students")


def test_a_card_links_to_where_one_answers(board, tmp_path):
    board()
    git(tmp_path / "repo", "remote", "add", "origin", "https://me:a-token@hub.invalid/o/r.git")
    draft = Published(attempt=1, branch="b", head="a" * 40, pull=7, url="https://hub.invalid/o/r/pull/7")
    held = {"state": "held", "published": draft}
    built = board(files_of([make_task(1, "A", cause="approval", **held), make_task(2, "B", cause="question", **held)]))
    found = re.findall(r'class="answer" href="https://hub.invalid/o/r/([^"]+)"', built.index)
    assert sorted(found) == ["issues/2", "pull/7"] and "a-token" not in built.everything


def test_a_hidden_tasks_address_is_opaque_and_outlasts_other_tasks(board):
    local = make_task(None, SECRET, id=f"{SECRET}-1234", state="held", cause="question")
    built = board(files_of([local]), config={"sensitive": {"all": True}})
    (key,) = re.findall(r'id="(t-[^"]+)"', built.index)
    assert SECRET not in built.everything
    older = make_task(None, "Older", id="older-1234").but(created=NOW - timedelta(days=900))
    assert re.search(
        f'id="{key}"[^>]*>(?:(?!</summary>).)*Question', board(files_of([older]), "--public").index, re.DOTALL
    )


def test_spending_over_the_limit_shows(board):
    attempts = [make_attempt("issue-1", 1, "small", "accepted", NOW, 12.5)]
    built = board(files_of([make_task(1, "T", attempts)]), config=CONFIG)
    assert "$2.50 over the limit" in built.section("spend") and "Today" not in built.index


def test_the_page_explains_every_state_outcome_verdict_and_role(board):
    terms = board().section("terms").lower()
    words = [*get_args(TaskState), *get_args(Outcome), *get_args(Verdict), *ROLES]
    assert [word for word in words if word.lower().replace("_", " ").removesuffix("ed") not in terms] == []
