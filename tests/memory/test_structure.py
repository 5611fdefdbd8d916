"""Ranking files, and finding the lines, importers and tests that matter."""

import contextlib
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from school_actions.core.records.issue import Issue
from school_actions.languages.parsed.syntax import grammar_of
from school_actions.languages.registry import PROFILES
from school_actions.memory.structure import clues, kinds
from school_actions.memory.structure.outline import Outliner
from tests.memory.parts import PROJECT, texts
from tests.support.repos import commit

# For each language: the file with the fault, its importer, its test, and one that imports a namesake.
LANGUAGES = {
    "python": {
        "src/shop/cart.py": "import os\n\nclass Cart:\n    def grand_total(self):\n        return 0\n",
        "src/shop/web/page.py": "from .. import (\n    cart,\n)\n",
        "tests/test_buying.py": "from shop.cart import Cart as C\n",
        "src/shop/other.py": "import cart\n",
        "src/shop/__init__.py": "",
    },
    "javascript": {
        "lib/cart.js": "'use strict'\n\nfunction Cart() {}\nCart.prototype.grandTotal = function () {}\n",
        "lib/web/page.js": "const { Cart } = require('../cart')\n",
        "test/buying.js": "import Cart from '../lib/cart.js'\n",
        "lib/other.js": "const cart = require('cart')\n",
    },
    "typescript": {
        "src/cart/index.ts": "// A cart.\n\nexport class Cart<T> {\n  grandTotal(): number { return 0 }\n}\n",
        "src/page.tsx": "import {\n  Cart,\n} from '@/cart'\nexport const Page = () => <p/>\n",
        "src/buying.test.ts": "import type { Cart } from './cart'\n",
        "src/other.ts": "import { x } from '../cart'\n",
    },
    "go": {
        "cart/cart.go": "package cart\n\ntype Cart struct{}\nfunc (c *Cart) GrandTotal() int { return 0 }\n",
        "web/page.go": 'package web\n\nimport (\n\t"fmt"\n\tc "example.test/shop/cart"\n)\n',
        "cart/buying_test.go": "package cart\n",
        "web/other.go": 'package web\n\nimport "example.test/shop/gocart"\n',
    },
    "rust": {
        "src/cart.rs": "pub struct Cart;\n\nimpl Cart {\n    pub fn grand_total(&self) -> u8 { 0 }\n}\n",
        "src/web/page.rs": "use crate::{\n    cart::{self, Cart},\n};\n",
        "tests/buying.rs": "use shop::cart::Cart;\n",
        "src/web/other.rs": "use super::cart;\n",
    },
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_identifier_leads_to_its_line_importers_and_tests(exchange, language):
    path, importer, test, *_ = files = LANGUAGES[language]
    name = {"go": "GrandTotal", "python": "grand_total", "rust": "grand_total"}.get(language, "grandTotal")
    context = exchange(files).recall(f"`Cart.{name}` is always zero")
    lines = context.layers.structural[0].text.splitlines()
    assert context.files[0].path == lines[0] == path
    assert any(line.startswith(f"  {path}:4 ") and name in line and "Cart" in line for line in lines)
    assert lines[-2:] == [f"  imported by: {importer}", f"  tests: {test}"]


@pytest.mark.parametrize(
    ("language", "trace", "frame"),
    [
        ("python", 'File "C:\\env\\shop\\cart.py", line 5, in grand_total', "src/shop/cart.py:5 in Cart.grand_total"),
        ("python", 'File "/env/shop/cart.py", line 90, in grand_total', "src/shop/cart.py:4 in Cart.grand_total"),
        ("python", "shop/cart.py:5: in grand_total", "src/shop/cart.py:5 in Cart.grand_total"),
        ("javascript", "    at x (/app/lib/cart.js:4:9)", "lib/cart.js:4 in Cart.grandTotal"),
        ("go", "\t/go/shop/cart/cart.go:4 +0x1d", "cart/cart.go:4 in Cart.GrandTotal"),
        ("rust", "thread 'main' panicked at src/cart.rs:4:5:", "src/cart.rs:4 in Cart.grand_total"),
    ],
)
def test_a_frame_from_another_machine_is_resolved(exchange, language, trace, frame):
    context = exchange(LANGUAGES[language]).recall(f'It crashes\n{trace}\nFile "/usr/lib/x/other.py", line 1, in f')
    assert context.layers.structural[0].text.splitlines()[1:] == [f"  {frame}"]
    assert context.files[0].path == frame.partition(":")[0]


def test_each_kind_of_clue_finds_its_file(exchange):
    here = exchange(
        {
            **{f"pkg/m{n}.py": f"def step{n}(order):\n    return 'the card was the order'\n" for n in range(12)},
            "pkg/pay.py": "def go():\n    raise Error('the order was declined by the card')\n",
            "pkg/Invoice.java": "class Invoice { int lateFee() { return 0; } }\n",
            "pkg/zh.rb": "# 计算购物车总价\n",
            "pkg/wide.py": "def overdraft_limit():\n    pass\n".encode("utf-16"),
            "tests/test_fees.py": "def test_late_fees():\n    assert late_fee(invoice) == 0\n",
            "README.md": "# Shop\n",
        }
    )
    for issue, path in {
        "Crash\nError: the order was declined by the card": "pkg/pay.py",
        "Late fees on invoices": "pkg/Invoice.java",
        "购物车总价不对": "pkg/zh.rb",
        "Raise the overdraft limit": "pkg/wide.py",
        "The order is wrong\nSee https://host.test/a/b/blob/main/pkg/m7.py#L2": "pkg/m7.py",
        "Order in pkg.m9 is wrong": "pkg/m9.py",
        "Mention the order in README.md": "README.md",
    }.items():
        files = here.recall(issue).files
        assert files[0].path == path and len(files) >= 10


def test_awkward_files_are_passed_over(exchange):
    word = "mean rounds down "
    here = exchange(
        {
            **PROJECT,
            "huge.py": f"# {word}\n" * 60_000,
            "binary.py": b"\0" + word.encode() * 50,
            "bundle.js": word * 5000,
            "broken.py": "def (((:\n" * 50,
            "deep.js": "mean(\n" * 20_000,
            "empty.py": "",
            "new\nline.py": word,
            os.fsdecode(b"caf\xe9.py"): word,
        }
    )
    (here.repo / "mean.py").symlink_to("calc.py")
    context = here.recall(word, tree=commit(here.repo, {}))
    scores = {file.path: file.score for file in context.files}
    assert context.files[0].path == "calc.py" and "mean.py" not in scores
    assert scores["huge.py"] == scores["binary.py"] == scores["bundle.js"] == 0
    assert context.model_dump_json()


def test_mavens_tests_are_tests_at_the_root_too():
    assert {kinds.kind_of(f"{root}src/test/java/shop/CartTest.java") for root in ("", "api/")} == {"test"}


def test_a_value_is_located_and_not_shown(exchange):
    context = exchange({"conf.py": "DB_PASS = 'hunter2'\n"}).recall("DB_PASS is ignored")
    assert texts(context, "structural") == "conf.py\n  conf.py:1 DB_PASS"


def test_a_repository_with_no_files(exchange):
    assert exchange({}).recall("Anything").empty["structural"] == "the repository has no files to show"


@pytest.mark.parametrize("unit", ["a.", "a/", "`", "```", "<!--", 'File "', "a", "A", "a.b in "])
def test_a_huge_issue_is_read_in_bounded_time(unit):
    assert "mean" in clues.read(Issue(title="mean", body=unit * 200_000)).terms


SOURCE = st.lists(
    st.sampled_from([line for each in LANGUAGES.values() for text in each.values() for line in text.split(" ")])
)


@pytest.fixture(scope="module")
def outliner():
    with contextlib.closing(Outliner()) as opened:
        yield opened


def test_code_that_defeats_the_parser_costs_only_its_own_outline(outliner):
    ambiguous = b"function f() {}\n" + b"a < b,\n" * 30_000  # takes minutes, unless it is stopped
    assert outliner.symbols(grammar_of("a.tsx"), ambiguous) == []
    assert [each.name for each in outliner.symbols(grammar_of("a.tsx"), b"function f() {}")] == ["f"]


@given(
    st.sampled_from(sorted({each for profile in PROFILES for each in profile.grammars.values()})),
    SOURCE.map(" ".join).map(str.encode) | st.binary(),
)
def test_any_bytes_can_be_outlined(outliner, language, data):
    assert all(0 <= each.start <= each.end <= len(data) for each in outliner.symbols(language, data))
    assert not outliner.gave_up
