"""The board opened from disk in the real Chromium."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from school_actions.core.records.task import Published
from tests.board.reading import MARKUP, wordy_school
from tests.support.sample_school import files_of, make_task

pytestmark = pytest.mark.large


@pytest.fixture(scope="module")
def browser():
    from tests.support.browser import chromium

    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Any dialog, error, breach of the page's policy or request beyond the disk fails the test."""
    faults, pages = [], []

    def open_page(built, **options):
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(120_000)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "ERR_FILE_NOT_FOUND" in said.text or faults.append(said.text))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.goto((built.folder / "index.html").as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def test_markup_stays_text_and_fits_a_phone(board, visit):
    text = f"{MARKUP} \u00e9\u65e5 {'W' * 150}"
    page = visit(board(wordy_school(text)), viewport={"width": 340, "height": 700})
    page.click("#needs h3 a")
    page.wait_for_selector(".attempt")
    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    assert page.inner_text(".what b") == text
    assert page.inner_text("pre .added") == f"+{text}"
    assert page.locator(".timeline > li > .row > b").all_inner_texts() == ["Routed", "Work", "Gate", "Review"]
    assert text in page.inner_text(".item:has(.LOW)")
    assert page.locator("#planted, main img, main script, a[href^=javascript]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_keyboard_finds_and_opens_a_folded_task(board, visit):
    page = visit(board(files_of([make_task(n, f"Title {n}x {MARKUP}", state="done") for n in range(1, 301)])))
    assert page.locator(".task:visible").count() == 5
    page.keyboard.press("/")
    page.keyboard.type("title 117x")
    assert page.inner_text("#found") == "Matching tasks: 1"
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "No attempt has ended yet" in page.inner_text("#t-issue-117 .detail")
    assert page.inner_text("#t-issue-117 .what b") == f"Title 117x {MARKUP}"
    page.fill("#filter", "")
    assert page.locator(".task:visible").count() == 5
    page.locator("#tasks .more > summary").last.click()
    page.wait_for_selector("#t-issue-1")
    assert page.locator("#planted, main img").count() == 0


def test_a_link_opens_a_folded_task(board, visit):
    page = visit(board(files_of([make_task(n, "Title", state="done") for n in range(1, 40)])))
    page.goto(f"{page.url}#t-issue-1")
    assert "No attempt has ended yet" in page.inner_text("#t-issue-1 .detail")


def test_without_scripts_every_task_is_still_listed(board, visit):
    built = board(files_of([make_task(n, "Title", state="done") for n in range(1, 40)]))
    page = visit(built, java_script_enabled=False)
    assert page.locator(".task").count() == 39


def test_the_theme_follows_the_system_until_it_is_switched(board, visit):
    page = visit(board(), color_scheme="dark")
    red = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
    assert page.evaluate(red) < 50
    page.click("#theme")
    assert page.evaluate(red) > 200


def test_missing_details_are_explained(board, visit):
    built = board(wordy_school("Plain"))
    shutil.rmtree(built.folder / "board-details")
    page = visit(built)
    page.click(".task > summary")
    assert "unpack the whole artifact" in page.inner_text(".detail")


def test_the_address_names_the_open_task_and_back_restores_the_filter(board, visit):
    tasks = [make_task(1, "Apple", state="done"), make_task(2, "Pear", state="held", cause="question")]
    page = visit(board(files_of(tasks)))
    page.fill("#filter", "apple")
    page.click("#t-issue-1 > summary")
    page.wait_for_url("**#t-issue-1")
    page.click("#needs h3 a")
    page.wait_for_selector("#t-issue-2 .detail")
    assert (page.url.rpartition("#")[2], page.input_value("#filter")) == ("t-issue-2", "")
    page.go_back()
    page.wait_for_selector("#t-issue-2", state="hidden")
    assert (page.url.rpartition("#")[2], page.input_value("#filter")) == ("t-issue-1", "apple")
    page.reload()
    assert page.input_value("#filter") == "apple"
    page.click("#t-issue-1 > summary")
    page.wait_for_url("**/index.html")


def test_a_number_finds_that_task_or_pull_request_first(board, visit):
    tasks = [make_task(n, "Fails with 3 and 250", state="done") for n in range(1, 240)]
    tasks[6] = tasks[6].but(published=Published(attempt=1, branch="b", head="a" * 40, pull=250))
    page = visit(board(files_of(tasks)))
    for typed, first in (("3", "t-issue-3"), ("#3", "t-issue-3"), ("250", "t-issue-7"), ("PR 250", "t-issue-7")):
        page.fill("#filter", typed)
        assert page.locator(".task:visible").first.get_attribute("id") == first
    page.fill("#filter", "")
    assert (page.locator(".task:visible").count(), page.locator("#state-done #t-issue-7").count()) == (5, 1)


def test_only_a_fresh_board_says_today(board, visit):
    page = visit(board())
    assert page.inner_text("#day") == "Today" and not page.is_visible("#stale")
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=2))
    page.reload()
    assert page.inner_text("#day") == f"{datetime.now(UTC):%Y-%m-%d}" and page.is_visible("#stale")
