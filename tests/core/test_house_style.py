"""Subjects and templates."""

import re

import pytest

from school_actions.core.prose import template
from school_actions.core.prose.subjects import keeping_ci, subject
from school_actions.core.reasons import CODES
from school_actions.core.records.issue import Issue

BUG = Issue(title="[Bug]: Totals are wrong")
PATHS = ["src/billing/totals.py", "tests/test_totals.py"]
PLAIN = ["Speed up the parser", "Drop Python 3.9", "Merge pull request #4 from a/b"]


@pytest.mark.parametrize(
    ("said", "history", "wanted"),
    [
        ("round each share once. The tests pass.", PLAIN, "Round each share once"),
        ("fix(x): round each share once", PLAIN, "Round each share once"),
        (
            "Round each share once",
            ["feat(cli): add a flag", "fix: a typo", "chore: bump"],
            "fix: round each share once",
        ),
        ("Add a currency", ["feat(billing): add tax", "fix: a typo"], "feat(billing): add a currency"),
        ("Round each share once", ["net/http: close it", "billing: add tax"], "billing: round each share once"),
        ("Round each share once", ["[cli] Add a flag.", "[docs] Mend a link."], "[billing] Round each share once."),
        ("split() keeps the remainder", PLAIN, "split() keeps the remainder"),
        ("ok", PLAIN, "Fix: Totals are wrong"),
        ("Fixed it, and all tests pass", ["fix: a typo"], "fix: totals are wrong"),
        ("", [], "Fix: Totals are wrong"),
    ],
)
def test_a_subject_says_what_changed_in_the_historys_form(said, history, wanted):
    assert subject(said, BUG, history, PATHS) == wanted


@pytest.mark.parametrize(
    "directive", ["[skip ci]", "[CI SKIP]", "[no ci]", "[actions skip]", "[ci-skip]", "***NO_CI***"]
)
def test_no_subject_or_body_switches_ci_off(directive):
    assert directive not in subject(f"Keep the builds marked {directive}", BUG, PLAIN, PATHS)
    assert directive not in subject("", Issue(title=f"Wrong in {directive} builds"), PLAIN, PATHS)
    assert "skip-checks:" not in keeping_ci("Text\n\n\nskip-checks: true")


def test_a_template_keeps_its_sections_and_no_box_is_ticked():
    form = "<!--\n# Thanks\n-->\n## Description\n\n## Checklist\n\n- [X] I ran it\n  1. [x] On Windows\n- [ ] Docs\n"
    filled = template.fill(form, "Ours.")
    assert filled.index("## Description") < filled.index("Ours.") < filled.index("## Checklist")
    assert filled.count("[ ]") == 3
    assert template.fill("## Checklist\n- [ ] Docs", "Ours.").startswith("Ours.")


def test_the_template_is_the_one_that_github_offers():
    paths = ["docs/pull_request_template.md", ".github/PULL_REQUEST_TEMPLATE.md", "a/pull_request_template.md"]
    assert (template.find(paths), template.find(paths[2:])) == (paths[1], None)


def test_no_reason_that_a_description_can_show_uses_the_schools_own_words():
    shown = [f"{code.cause} {code.remedy}" for code in CODES.values() if code.verdict in (None, "unproven")]
    assert [
        text for text in shown if re.search(r"(?i)\b(witness|student|gate|exam|candidate|harness)(e?s)?\b", text)
    ] == []
