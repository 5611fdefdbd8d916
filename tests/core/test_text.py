import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from school_actions.core import globs, limits, text
from school_actions.core.commands import parse_command
from school_actions.core.config.policy import Sensitive
from school_actions.core.errors import InputError
from school_actions.core.issue_file import check_task_id, parse_issue, task_id
from school_actions.core.privacy import is_sensitive
from school_actions.core.records.issue import Issue
from school_actions.core.visible import as_shown

ISSUE = "\n\n# Größe is wrong\n\nSee `size()`.\n"
hostile = st.lists(
    st.sampled_from(["::", "##[", "\n", "\r", " ", "`", "```", "@a", "<b>", "\x1b[2J", "\0", "#", ":", "x"])
)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_an_issue_file_in_any_encoding_is_the_same_task(encoding):
    saved = parse_issue(ISSUE.replace("\n", "\r\n").encode(encoding), "bug.md")
    assert (saved.title, saved.body) == ("Größe is wrong", "See `size()`.")
    assert task_id(saved) == task_id(parse_issue(ISSUE.encode(), "bug.md"))


def test_name_and_content_together_identify_a_task():
    ids = {task_id(parse_issue(body, name)) for body in (b"One", b"Two") for name in ("a.md", "b.md", "A.md")}
    assert len(ids) == 6


@given(st.text(min_size=1, max_size=80))
def test_any_name_gives_a_valid_branch(name):
    made = task_id(Issue(title="t", ref=name))
    assert check_task_id(made) == made


def test_front_matter_gives_title_and_labels():
    issue = parse_issue(b"---\ntitle: Slow\nlabels: school:hard, bug\n---\nBody", "a.md")
    assert (issue.title, issue.body, issue.labels) == ("Slow", "Body", ["school:hard", "bug"])


@pytest.mark.parametrize(
    "front", ["\nlabels: [security]", "# a note\nlabels: security", "made-on: 1\nlabels:\n- name: security"]
)
def test_no_shape_of_front_matter_loses_a_label(front):
    issue = parse_issue(f"---\n{front}\n---\nSlow".encode(), "a.md")
    assert (issue.title, issue.labels) == ("Slow", ["security"])


@given(st.lists(st.sampled_from(["word", "\n", "\n\n", "> ", "- ", "*", " ", "[", "]:"])), st.integers(0, 20))
def test_in_any_markdown_without_code_a_comment_after_a_word_is_left_out(pieces, at):
    pieces.insert(at, "\n\nword <!-- hidden --> kept\n\n")
    shown = as_shown(Issue(title="t", body="".join(pieces))).body
    assert ("hidden" in shown, "kept" in shown) == (False, True)


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_byte_that_does_not_decode_is_refused_with_its_place(mark):
    with pytest.raises(InputError, match=r"bug\.md, line 2, column 4: the byte 0xE9 is not valid UTF-8"):
        parse_issue(mark + "Größe\r\nçaf".encode() + b"\xe9 au lait", "bug.md")


@given(st.text(alphabet="ab/*?[]{},!^-\\", max_size=12))
def test_any_pattern_can_be_matched_and_a_plain_one_covers_its_own_folder(pattern):
    plain = re.fullmatch(r"[^*?/\\]+", pattern)
    assert globs.matches(f"{pattern}/x", [pattern]) or not plain


@pytest.mark.parametrize(
    ("data", "cause"), [(b" \n\n", "empty"), (b"x" * (limits.ISSUE_BYTES + 1), "1 MiB")], ids=["empty", "large"]
)
def test_a_bad_issue_file_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        parse_issue(data, "a.md")


@pytest.mark.parametrize(
    ("body", "parsed"),
    [
        ("/approve", ("approve", "")),
        ("/School  RETRY\r\n", ("retry", "")),
        ("/fix use floats\r\nand test it", ("fix", "use floats\nand test it")),
        ("/fix: use floats", ("fix", "use floats")),
        ("/retry!", ("retry", "")),
        ("/release.yml is wrong", None),
        ("> /approve", None),
        ("```\n/approve\n```", None),
        ("    /approve", None),
        ("Should I /approve?", None),
        ("/approved", None),
        ("/fixture", None),
    ],
)
def test_only_a_comment_that_begins_with_a_command_is_one(body, parsed):
    assert parse_command(body) == parsed


@given(hostile.map("".join))
def test_outside_text_stays_text(given_text):
    logged = text.for_log(given_text)
    assert "##[" not in logged
    assert not any(line.lstrip().startswith("::") for line in logged.splitlines())
    assert not re.search(r"@\w|<|\n|(?<!\\)`", text.inline(given_text))
    fence, *inside, closing = text.fenced(given_text).split("\n")
    assert fence == closing
    assert all(fence not in line for line in inside)


def test_only_a_plain_code_span_keeps_its_markup():
    shown = text.inline("Run `school retry 3`, not `<b>` or ``x``")
    assert shown == r"Run `school retry 3`, not \`&lt;b&gt;\` or \`\`x\`\`"


@pytest.mark.parametrize("words", ["Fixes #3", "closes: a/b#3", "resolved https://example.org/a/b/issues/3"])
def test_closing_keywords_are_defused(words):
    assert not re.search(r"(?i)\b(fixes|closes|resolved)", text.defuse(words))


@pytest.mark.parametrize(
    ("path", "pattern", "expected"),
    [
        ("vault/a/b.txt", "vault/**", True),
        ("vault/a.txt", "./vault/", True),
        ("Vault/a.txt", "vault\\**", True),
        ("src/vault/a.txt", "vault/**", False),
        ("vaults/a.txt", "vault", False),
        ("deep/er/key.pem", "*.pem", True),
        ("app/[id]/page.tsx", "app/[id]/", True),
        ("key1", "key[!0-9]", False),
        ("keys", "key[!9-0]", True),
    ],
)
def test_path_patterns(path, pattern, expected):
    assert globs.matches(path, [pattern]) is expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("See `vault/keys.txt`.", True),
        ('File "/srv/app/vault/load.py", line 3', True),
        ("Look in vault\\keys.txt", True),
        ("Everything under vault/ is stale", True),
        ("keys.txt is stale", True),
        ("The vault of heaven, and main.py", False),
    ],
)
def test_a_task_that_names_a_sensitive_path_is_sensitive(body, expected):
    files = ["vault/keys.txt", "vault/main.py", "main.py"]
    assert is_sensitive(Sensitive(paths=["vault/**"]), Issue(title="t", body=body), files=files) is expected
