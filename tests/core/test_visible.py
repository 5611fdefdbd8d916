"""Only what GitHub's page shows of Markdown reaches a model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from school_actions.core.visible import images, links, shown

UNSHOWN = {
    "a comment": "<!-- heron -->",
    "a comment over paragraphs": "<div><!-- a\n\nheron\n\n--></div>",
    "a comment that never ends": "<!-- a\n\nheron",
    "a link definition": '[heron]: https://example.com/heron "heron"',
    "a used link definition": '[text][heron]\n\n[heron]: /a "heron"',
    "a processing instruction": "a <?heron ?> b",
    "a declaration": "<!HERON heron>",
    "character data": "<![CDATA[ heron ]]>",
    "an attribute": '<span title="heron" heron>a</span>',
    "an attribute that swallows paragraphs": "<div title='a\n\nheron\n\n<b title='x'>",
    "a tag's name": "<heron>a</heron>",
    "an info string": "```python heron\nx = 1\n```",
    "a language": "```heron\nx = 1\n```",
    "a surplus cell": "| a |\n|---|\n| b | heron |",
    "a link's title and address": '[a](https://example.com/heron "heron")',
    "a link with no text": "[](heron)",
    "an image's words": '![heron](heron.png "heron")',
    "a footnote that nothing names": "[^1]: the heron\n\n    and the heron again",
    "a video's fallback": "<video><b>a</b>heron</video>",
    "a self-closed template": "<template/>heron",
    "a template that outlasts its paragraph": "a <template>\n\nheron",
    "a hidden element": "<div hidden><div>a</div>heron</div>",
    "a quoted comment": "> a <!-- b\n> heron --> c",
}


@pytest.mark.parametrize("source", UNSHOWN.values(), ids=UNSHOWN)
def test_what_the_page_leaves_out(source):
    text = shown(f"Seen.\n\n{source}")
    assert text.startswith("Seen.") and "heron" not in text.lower()


def test_characters_that_no_font_draws():
    assert (
        shown("a\U000e0068&#xE0069;\u200b\u200c\u200b\u200cb \U0001f469\u200d\U0001f4bb")
        == "ab \U0001f469\u200d\U0001f4bb"
    )


@pytest.mark.parametrize(
    "source",
    [
        "`mean([1, 2])` in calc.py gives 1, not 1.5.\nSee __init__ and **a_b** < c & *d*, ~~e~~.",
        "## Steps\n\n1. one\n2. two\n\n- a\n  - inner\n\nAfter.",
        "```\ndef f():\n\n    return '<!-- kept -->'\n```",
        "````\n```\n````",
        "`<!-- kept -->` and `` a`b ``",
        "> quoted\n> twice\n\n- [ ] a box\n- [x] another",
        "The <script> and <title>x</title> show as text.\n\nSo does what follows.",
        "https://example.com/a?b=1&c=2 and #12",
    ],
)
def test_ordinary_markdown_stays_as_it_is(source):
    assert shown(source) == source


def test_the_rest_of_the_page_keeps_its_words():
    source = "<details><summary>Log</summary>\n\nboom[^n]\n\n</details>\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n[^n]: a note"
    assert shown(source) == "Log\n\nboom[1]\n\n| a | b \n| 1 | 2 \n\n1. a note"


def test_addresses_are_given_apart_from_the_text():
    source = '[a](/one) ![b](/two) <img src="/three"> <!-- ![c](/four) --> <video><a href="/five">d</a></video>'
    assert (links(source), images(source)) == (["/one"], ["/two", "/three"])
    assert shown(source).split() == ["a", "[image]", "[image]"]


@pytest.mark.parametrize("unit", ["<div>", "<a b='", "> ", "[", "<![", "</p>", "<ol><li>", "[^a]: "])
def test_hostile_input_ends(unit):
    assert "heron" not in shown(unit * (20_000 // len(unit)) + "\n\n<!-- heron -->")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*UNSHOWN.values(), "Seen.", "- a", "<b>"]).filter(lambda s: "'" not in s), max_size=4))
def test_no_mixture_shows_more(parts):
    whole = [part for part in parts if "<!--" not in part and "[^" not in part]
    assert "heron" not in shown("\n\n".join(whole)).lower()
