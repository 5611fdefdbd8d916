import json
import os
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from school_actions.audit import students
from school_actions.core import beads
from school_actions.core.errors import InputError, SchoolError
from school_actions.runtime import sources
from school_actions.runtime.school import open_school
from scripts import tools
from tests.support.loop import local_school
from tests.support.repos import git, write

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def bead(name, *links, **more):
    dependencies = [{"issue_id": name, "depends_on_id": other, "type": kind} for kind, other in links]
    return {"id": name, "title": f"Größe {name}", "priority": 2, "dependencies": dependencies, **more}


EXPORT = [
    bead("a", labels=["school"], description="mean() rounds down", acceptance_criteria="1.5"),
    bead("b", ("blocks", "a"), labels=["school"]),
    bead("c", ("parent-child", "b")),
    bead("d", status="closed"),
    bead("e", ("blocks", "d"), priority=0),
    bead("f", defer_until="2030-01-01T00:00:00Z"),
    bead("g", assignee="bob"),
    bead("h", ("parent-child", "h")),
    {"_type": "memory", "key": "x"},
]
TEXT = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in EXPORT)
# It answers from files beside it, and logs its arguments and whether it was handed a secret.
BD = """#!/bin/sh
here=$(dirname "$0"); echo "$* $OPENAI_API_KEY" >> "$here/log"
case "$1 $2" in
  ready*) cat "$here/ready.json" ;;
  "update taken") echo "already claimed by bob" >&2; exit 1 ;;
  *) echo "{}" ;;
esac
"""


def test_gates_and_messages_are_no_tasks_and_every_kind_of_blocker_blocks():
    first_will_do = bead("any")
    first_will_do["dependencies"] = [
        {"depends_on_id": "epic", "type": "waits-for", "metadata": '{"gate":"any-children"}'}
    ]
    export = [
        bead("gate", issue_type="gate"),
        bead("mail", issue_type="message"),
        bead("note", pinned=True),
        bead("epic", assignee="bob"),
        bead("one", ("parent-child", "epic"), status="closed"),
        bead("two", ("parent-child", "epic")),
        bead("all", ("waits-for", "epic")),
        first_will_do,
        bead("childless", ("waits-for", "two")),
        bead("if", ("conditional-blocks", "two")),
        bead("gated", ("blocks", "gate")),
    ]
    found = beads.ready(beads.parse_export(json.dumps(export).encode()), NOW)
    assert [each.id for each in found] == ["two", "any", "childless"]


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n\r\n").encode("utf-16"),
        json.dumps(EXPORT, indent=2).encode(),
    ],
    ids=["clean", "bom", "utf-16", "array"],
)
def test_what_is_ready_in_an_export(data):
    assert [each.id for each in beads.ready(beads.parse_export(data), NOW)] == ["e", "a", "h"]


@pytest.mark.parametrize(
    ("line", "cause"), [("{oops", "not valid JSON"), ('{"id": "--force", "title": "x"}', "`id`"), ("7", "objects")]
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=f"line 10.*{cause}"):
        beads.parse_export((TEXT + line).encode())


@given(st.text(alphabet='{}[]":, \nidtle1', max_size=50))
def test_any_text_gives_beads_or_a_message(text):
    try:
        assert all(each.id for each in beads.parse_export(text.encode()))
    except InputError as error:
        assert beads.EXPORT in str(error)


def school_with(tmp_path, files=None):
    files = {**students.PROJECT, **(files or {})}
    return local_school(tmp_path, {"ada": students.FIXES}, files, sources={"beads": True}, verify=students.VERIFY)


@pytest.mark.large
def test_the_export_is_a_read_only_source(tmp_path):
    school = school_with(tmp_path, {beads.EXPORT: TEXT})
    (name,) = school("cycle").data["started"]
    assert (school.task(name)["state"], school.task(name)["issue"]["ref"]) == ("done", "a")
    assert (school("cycle").data["started"], git(school.repo, "status", "--porcelain")) == ([], "")


@pytest.mark.large
def test_bd_is_asked_for_ready_work_which_is_claimed_and_closed(tmp_path):
    listed = {"schema_version": 1, "data": [bead("taken"), EXPORT[0]]}
    write(tmp_path / "bin", {"bd": BD, "ready.json": json.dumps(listed)})
    school = school_with(tmp_path)
    ran = school("cycle", env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "OPENAI_API_KEY": "canary-key"})
    assert [school.task(name)["state"] for name in ran.data["found"]] == ["held", "done"]
    log = (tmp_path / "bin/log").read_text()
    assert [line.split()[:2] for line in log.splitlines()] == [
        ["ready", "--json"],
        ["update", "taken"],
        ["update", "a"],
        ["close", "a"],
    ]
    assert "canary" not in log


@pytest.mark.large
def test_the_real_bd_takes_each_of_our_command_lines_and_its_failure_is_quoted(tmp_path):
    """It checks the flags before it looks for its database, which needs Dolt, and conda-forge has no Dolt."""
    repo = school_with(tmp_path).repo
    path = f"{tools.conda('beads=0.62.0')}/bin:{os.environ['PATH']}"
    issue = beads.Bead(id="a", title="A").as_issue()
    with open_school(repo, {"PATH": path, "HOME": str(tmp_path), "BEADS_DOLT_AUTO_START": "0"}) as school:
        with pytest.raises(SchoolError, match=r"`bd ready` failed.*no beads database"):
            sources.ready(school)
        assert "no beads database" in sources.claim(school, issue)
        with pytest.raises(SchoolError, match=r"`bd close` failed.*no beads database"):
            sources.close(school, SimpleNamespace(issue=issue, reason="Done."))
