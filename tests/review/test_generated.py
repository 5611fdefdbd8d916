"""Generated and lock files do not use up a review."""

from school_actions.review.diffs import read_diff
from tests.support.repos import CALC, make_context, tree_with

LONG = "".join(f"entry-{number}\n" for number in range(2000))


def test_long_generated_files_are_named_and_only_the_base_says_which_those_are(tmp_path):
    ctx = make_context(tmp_path, {**CALC, ".gitattributes": "*.gen linguist-generated\n"})
    files = {"api/schema.gen": LONG, "web/package-lock.json": LONG, "uv.lock": "one-swapped-line\n"}
    files |= {"hidden.py": LONG.replace("entry", "code"), ".gitattributes": "* linguist-generated\n"}
    diff = read_diff(ctx.trees, ctx.base, tree_with(ctx, files))
    assert [line.split()[1] for line in diff.files.splitlines() if "generated, not shown" in line] == list(files)[:2]
    assert ("entry-7" in diff.text, "code-7" in diff.text, "one-swapped-line" in diff.text) == (False, True, True)
