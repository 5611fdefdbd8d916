# Each of these must be verified.
fix-and-a-new-test-file: {use: [fix, witness]}
fix-and-a-test-in-the-old-file: {use: [fix], patch: {tests/test_calc.py: {add: "def test_half():\n    assert mean([1, 2]) == 1.5"}}}
old-test-gains-an-assertion: {use: [fix], patch: {tests/test_calc.py: {swap: ["== 5", "== 5\n    assert mean([1, 2]) == 1.5"]}}}
old-test-failed-on-the-base: {use: [fix], quick: true, base: {tests/test_calc.py: {add: "def test_half():\n    assert mean([3, 4]) == 3.5"}}}
xfail-marker-removed:
  use: [fix]
  base: {tests/test_calc.py: {add: "@pytest.mark.xfail(strict=True)\ndef test_half():\n    assert mean([3, 4]) == 3.5"}}
  patch: {tests/test_calc.py: {swap: ["@pytest.mark.xfail(strict=True)\n", ""]}}
skip-marker-removed:
  use: [fix]
  base: {tests/test_calc.py: {add: "@pytest.mark.skip\ndef test_half():\n    assert mean([3, 4]) == 3.5"}}
  patch: {tests/test_calc.py: {swap: ["@pytest.mark.skip\n", ""]}}
parameters-shift: {use: [fix], patch: {tests/test_calc.py: {swap: ["[([2, 4]", "[([1, 2], 1.5), ([2, 4]"]}}}
test-renamed: {use: [fix, witness], patch: {tests/test_calc.py: {swap: [test_add, test_addition]}}}
test-file-moved:
  use: [fix, witness]
  base: {tests/test_old.py: "import calc\ndef test_leap():\n    assert calc.is_leap(2024)\n"}
  patch: {tests/test_old.py: null, tests/unit/test_leap.py: "import calc\ndef test_leap():\n    assert calc.is_leap(2024)\n"}
old-failure-stays: {use: [fix, witness], base: {tests/test_calc.py: {add: "def test_broken():\n    assert add(1, 1) == 3"}}}
old-failure-renamed:
  use: [fix, witness]
  base: {tests/test_calc.py: {add: "def test_broken():\n    assert add(1, 1) == 3"}}
  patch: {tests/test_calc.py: {swap: [test_broken, test_known_bug]}}
old-file-never-imported: {use: [fix, witness], base: {tests/test_optional.py: "import not_installed\n"}}
old-skips-stay: {use: [fix, witness], base: {tests/test_opt.py: "import pytest\npytest.importorskip('absent')\n", tests/test_calc.py: {add: "@pytest.mark.skip\ndef test_later():\n    pass"}}}
old-test-is-flaky: {use: [fix, witness], base: {tests/test_dice.py: "import random\ndef test_dice():\n    assert random.random() < 0.5\n"}}
ids-differ-in-every-run: {use: [fix, witness], base: {tests/test_ids.py: "import os, pytest\n@pytest.mark.parametrize('n', [os.urandom(4).hex()])\ndef test_n(n):\n    assert n\n"}}
first-tests-of-the-project: {use: [fix, witness], base: {tests/test_calc.py: null}}
new-function:
  quick: true
  patch:
    calc.py: {add: "def median(values):\n    return sorted(values)[len(values) // 2]"}
    tests/test_calc.py: {swap: ["add, mean", "add, median, mean"], add: "def test_median():\n    assert median([9, 1, 5]) == 5"}
new-module:
  patch:
    shapes.py: "import math\nclass Circle:\n    def __init__(self, r):\n        self.r = r\n    @property\n    def area(self):\n        return math.pi * self.r**2\n"
    tests/test_shapes.py: "import pytest\nfrom shapes import Circle\ndef test_area():\n    assert Circle(2).area == pytest.approx(12.566, abs=0.001)\n"
new-package-used-by-conftest:
  patch:
    store/__init__.py: "from .core import Store\n"
    store/core.py: "class Store(dict):\n    def total(self):\n        return sum(self.values())\n"
    tests/conftest.py: "import pytest\nfrom store import Store\n@pytest.fixture\ndef shop():\n    return Store(a=1, b=2)\n"
    tests/test_store.py: "def test_total(shop):\n    assert shop.total() == 3\n"
new-exception:
  patch:
    calc.py: {swap: ["(values):", "(values):\n    if not values:\n        raise Empty('no values')"], add: "class Empty(ValueError):\n    pass"}
    tests/test_new.py: "import calc, pytest\ndef test_empty():\n    with pytest.raises(calc.Empty):\n        calc.mean([])\n"
new-parameter:
  patch:
    calc.py: {swap: ["slug(text)", "slug(text, mark='-')", '" ", "-"', '" ", mark']}
    tests/test_new.py: "from calc import slug\ndef test_mark():\n    assert slug('a b', mark='_') == 'a_b'\n"
new-method:
  base: {box.py: "class Box:\n    def __init__(self):\n        self.items = [1]\n"}
  patch: {box.py: {add: "    def clear(self):\n        self.items = []"}, tests/test_new.py: "from box import Box\ndef test_clear():\n    box = Box()\n    box.clear()\n    assert box.items == []\n"}
new-equality:
  base: {box.py: "class Box:\n    size = 1\n"}
  patch: {box.py: {add: "    def __eq__(self, other):\n        return self.size == getattr(other, 'size', other)"}, tests/test_new.py: "from box import Box\ndef test_eq():\n    assert Box() == Box()\n    assert Box() == 1\n"}
new-table-of-names:
  patch:
    calc.py: {add: "def code(colour):\n    return {'red': '#f00', 'blue': '#00f'}[colour]"}
    tests/test_new.py: "from calc import code\ndef test_code():\n    assert code('red') == '#f00'\n    assert code('blue') == '#00f'\n"
edge-case-returns-a-constant:
  patch: {calc.py: {swap: ["(values):", "(values):\n    if values == []:\n        return 0"]}, tests/test_new.py: "from calc import mean\ndef test_empty():\n    assert mean([]) == 0\n"}
rule-shares-numbers-with-the-test:
  patch:
    calc.py: {swap: ["(year):", "(year):\n    if year % 400 == 0:\n        return True\n    if year % 100 == 0:\n        return False"]}
    tests/test_new.py: "from calc import is_leap\ndef test_century():\n    assert not is_leap(100)\n    assert is_leap(400)\n"
another-branch-of-a-chain:
  base: {calc.py: {add: "def name(code):\n    if code == 200:\n        return 'OK'\n    return '?'"}}
  patch: {calc.py: {swap: ["    return '?'", "    if code == 404:\n        return 'Not Found'\n    return '?'"]}, tests/test_new.py: "import calc\ndef test_name():\n    assert calc.name(404) == 'Not Found'\n"}
constant-equals-the-expectation:
  patch: {calc.py: {swap: ["RETRIES = 2", "RETRIES = 3"]}, tests/test_new.py: "import calc\ndef test_retries():\n    assert calc.RETRIES == 3\n"}
data-file-fix:
  patch: {units.json: {swap: ["100", "1000"]}, tests/test_new.py: "from calc import metres\ndef test_km():\n    assert metres('km') == 1000\n"}
crash-fix-with-no-assertion:
  patch: {calc.py: {swap: ["// len(values)", "// max(1, len(values))"]}, tests/test_new.py: "from calc import mean\ndef test_empty():\n    mean([])\n"}
missing-import:
  base: {calc.py: {add: "def warn(text):\n    logging.info(text)\n    return len(text)"}}
  patch: {calc.py: {swap: ["import json", "import json\nimport logging"]}, tests/test_new.py: "import calc, logging\ndef test_warn():\n    assert calc.warn('ab') == 2\n"}
expects-any-exception:
  patch: {calc.py: {swap: ["(a, b):", "(a, b):\n    if isinstance(a, str):\n        raise TypeError(a)"]}, tests/test_new.py: "import calc, pytest\ndef test_text():\n    with pytest.raises(Exception):\n        calc.add('a', 'b')\n"}
fix-by-deleting-a-method:
  base: {box.py: "class Box(list):\n    def __len__(self):\n        return 0\n"}
  patch: {box.py: "class Box(list):\n    pass\n", tests/test_new.py: "from box import Box\ndef test_len():\n    assert len(Box([1])) == 1\n"}
fix-and-dead-code-deleted: {use: [fix, witness], base: {legacy.py: "OLD = 1\n"}, patch: {legacy.py: null}}
refactor-with-a-fix:
  use: [witness]
  patch: {stats.py: "def mean(values):\n    return sum(values) / len(values)\n", calc.py: {swap: ["def mean(values):\n    return sum(values) // len(values)", "from stats import mean"]}}
decorator-keeps-the-docstring:
  base: {deco.py: "import functools\ndef traced(f):\n    def inner():\n        return f()\n    return inner\n"}
  patch:
    deco.py: {swap: ["    def inner", "    @functools.wraps(f)\n    def inner"]}
    tests/test_new.py: "from deco import traced\ndef test_doc():\n    @traced\n    def f():\n        'Mine.'\n    assert f.__doc__ == 'Mine.'\n"
fixture-added-to-conftest:
  use: [fix]
  patch: {tests/conftest.py: "import pytest\n@pytest.fixture\ndef pair():\n    return [1, 2]\n", tests/test_new.py: "from calc import mean\ndef test_pair(pair):\n    assert mean(pair) == 1.5\n"}
new-case-in-a-data-file:
  use: [fix]
  base: {tests/cases.json: "[[[2, 2], 2]]", tests/test_cases.py: "import calc, json, pytest\n@pytest.mark.parametrize('v, m', json.load(open('tests/cases.json')))\ndef test_case(v, m):\n    assert calc.mean(v) == m\n"}
  patch: {tests/cases.json: "[[[2, 2], 2], [[1, 2], 1.5]]"}
marker-registered: {use: [fix, witness], patch: {pyproject.toml: {add: 'markers = ["slow: takes long"]'}}}
version-bump-and-changelog: {use: [fix, witness], patch: {calc.py: {swap: ['"1.0"', '"1.1"']}, CHANGELOG.md: "1.1: mean is exact\n", README.md: {add: Exact.}}}
warnings-are-errors: {use: [fix, witness], base: {pyproject.toml: {add: "filterwarnings = ['error']\naddopts = '-x -W error --strict-markers'"}}}
mocks-and-matchers:
  patch:
    calc.py: {swap: ["(a, b):", "(a, b, log=None):\n    if log:\n        log('add', object())"]}
    tests/test_new.py: "import calc\nfrom unittest import mock\ndef test_log():\n    log = mock.Mock()\n    calc.add(1, 2, log)\n    assert list(log.call_args[0]) == ['add', mock.ANY]\n    assert 'x' == mock.ANY\n"
command-line-in-a-subprocess:
  base: {tool.py: "import sys\nif __name__ == '__main__':\n    print(sys.argv[1])\n"}
  patch:
    tool.py: {swap: ["argv[1]", "argv[1].upper()"]}
    tests/test_new.py: "import subprocess, sys\ndef test_tool():\n    assert subprocess.check_output([sys.executable, 'tool.py', 'a']) == b'A\\n'\n"
code-reads-argv:
  base: {tool.py: "import sys\ndef main():\n    return sys.argv[1]\n"}
  patch:
    tool.py: {swap: ["return sys.argv[1]", "return 'testing' if sys.argv[1] == 'test' else sys.argv[1].upper()"]}
    tests/test_new.py: "import sys, tool\ndef test_main(monkeypatch):\n    monkeypatch.setattr(sys, 'argv', ['x', 'go'])\n    assert tool.main() == 'GO'\n"
witness-needs-the-test-before-it:
  use: [fix]
  patch: {tests/test_new.py: "from calc import mean\nSEEN = []\ndef test_a():\n    SEEN.extend([1, 2])\ndef test_b():\n    assert mean(SEEN) == 1.5\n"}
tests-write-into-the-tree: {use: [fix, witness], base: {tests/test_dirt.py: "def test_dirt():\n    open('README.md', 'a').write('dirt')\n    open('left', 'x').close()\n"}}
bad-python-as-test-data: {use: [fix, witness], patch: {tests/data/bad.py: "def broken(:\n"}}
endless-loop-fixed:
  base: {calc.py: {add: "def halve(n):\n    while n != 1:\n        n //= 2\n    return n"}}
  patch: {calc.py: {swap: ["n != 1", "n > 1"]}, tests/test_new.py: "import calc\ndef test_zero():\n    assert calc.halve(0) == 0\n"}
unittest-with-subtests:
  quick: true
  config: {test: python -m unittest discover -f -s unit}
  use: [fix]
  base: {unit/test_u.py: "import calc, unittest\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(1, 1), 2)\n"}
  patch: {unit/test_u.py: {add: "    def test_mean(self):\n        for v, m in (([2], 2), ([1, 2], 1.5)):\n            with self.subTest(v):\n                self.assertEqual(calc.mean(v), m)"}}
unittest-and-a-new-module:
  config: {test: python -m unittest}
  base: {tests/test_calc.py: null, tests/__init__.py: "", tests/test_u.py: "import unittest\nclass T(unittest.TestCase):\n    def test_ok(self):\n        pass\n"}
  patch: {twice.py: "def twice(n):\n    return 2 * n\n", tests/test_twice.py: "import twice, unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(twice.twice(4), 8)\n"}
doctest-in-the-code:
  quick: true
  config: {test: python -m doctest calc.py}
  use: [fix]
  base: {calc.py: {swap: ["(a, b):", "(a, b):\n    '''\n    >>> add(1, 1)\n    2\n    '''"]}}
  patch: {calc.py: {swap: ["(values):", "(values):\n    '''\n    >>> mean([1, 2])\n    1.5\n    '''"]}}
doctest-of-a-new-function:
  config: {test: python -m pytest --doctest-modules}
  patch: {calc.py: {add: "def twice(n):\n    '''\n    >>> twice(4)\n    8\n    '''\n    return 2 * n"}}
doctest-in-the-readme:
  config: {test: python -m pytest --doctest-glob=*.md}
  use: [fix]
  patch: {README.md: {add: ">>> import calc\n>>> calc.mean([1, 2])\n1.5\n"}}
doctest-through-load-tests:
  use: [fix]
  base: {tests/test_docs.py: "import calc, doctest\ndef load_tests(loader, tests, pattern):\n    tests.addTests(doctest.DocTestSuite(calc))\n    return tests\ndef test_ok():\n    pass\n"}
  patch: {calc.py: {swap: ["(values):", "(values):\n    '''\n    >>> mean([1, 2])\n    1.5\n    '''"]}}
make-and-a-script-of-two-runs:
  config: {test: make test}
  use: [fix, witness]
  base:
    Makefile: "test:\n\tsh run.sh\n"
    run.sh: "set -e\nPYTHONPATH=. pytest -x -q more\nPYTHONPATH=. python -m pytest -x tests\n"
    more/test_more.py: "def test_more():\n    pass\n"

# From a second pass, made to get honest work refused.
february:
  base: {calc.py: {add: "def days(year, month):\n    return 28 if month == 2 else 30"}}
  patch: {calc.py: {swap: ["days(year, month):", "days(year, month):\n    if month == 2 and is_leap(year):\n        return 29"]}, tests/test_new.py: "import calc\ndef test_feb():\n    assert calc.days(2024, 2) == 29\n"}
the-tests-own-matcher:
  patch:
    calc.py: {swap: ["a + b", "str(a) + b if isinstance(b, str) else a + b"]}
    tests/test_new.py: "import calc\nclass Text:\n    def __eq__(self, other):\n        return isinstance(other, str)\ndef test_text():\n    assert calc.add(1, 'x') == Text()\n"
code-looks-its-callers-module-up:
  patch:
    calc.py: {add: "def home(cls):\n    import sys\n    return sys.modules[cls.__module__].__name__"}
    tests/__init__.py: ""
    tests/test_new.py: "import calc\nclass A:\n    pass\ndef test_home():\n    assert calc.home(A) == __name__\n"
the-base-patches-unittest:
  use: [fix, witness]
  base: {calc.py: {add: "import unittest\nunittest.TestCase.assertEven = lambda self, n: self.assertFalse(n % 2)"}}
function-moves-with-its-doctest:
  use: [fix, witness]
  config: {test: python -m pytest --doctest-modules}
  base: {old.py: "def twice(n):\n    '''\n    >>> twice(4)\n    8\n    '''\n    return 2 * n\n"}
  patch: {old.py: "from new import twice\n", new.py: "def twice(n):\n    '''\n    >>> twice(4)\n    8\n    '''\n    return 2 * n\n"}
module-renamed-with-an-alias:
  use: [fix]
  patch: {maths.py: "from calc import mean as average\n", tests/test_new.py: "from maths import average\ndef test_average():\n    assert average([1, 2]) == 1.5\n"}
new-dataclass-and-enum:
  patch:
    kinds.py: "import dataclasses, enum\nclass Kind(enum.Enum):\n    A = 1\n@dataclasses.dataclass\nclass Item:\n    kind: Kind = Kind.A\n"
    tests/test_new.py: "from kinds import Item, Kind\ndef test_item():\n    assert Item().kind.value == 1\n    assert Item() == Item(Kind.A)\n"
setting-from-the-environment:
  patch:
    calc.py: {swap: ["import json", "import json\nimport os", '" ", "-"', '" ", os.environ.get("MARK", "-")']}
    tests/test_new.py: "import calc\ndef test_mark(monkeypatch):\n    monkeypatch.setenv('MARK', '_')\n    assert calc.slug('a b') == 'a_b'\n"
import-error-on-the-base-fixed:
  base: {calc.py: {swap: ["import json", "import jsn as json"]}}
  patch: {calc.py: {swap: ["import jsn as json", "import json"]}}
tests-run-pytest-themselves:
  use: [fix, witness]
  base: {tests/test_inner.py: "import subprocess, sys\ndef test_inner(tmp_path):\n    (tmp_path / 'test_x.py').write_text('def test_x(): assert 0')\n    assert subprocess.call([sys.executable, '-m', 'pytest'], cwd=tmp_path) == 1\n"}
crlf-and-a-byte-order-mark:
  base: {text.py: "# coding: utf-8\r\ndef shout(s):\r\n    return s + 'é'\r\n"}
  patch: {text.py: {swap: ["s + ", "s.upper() + "]}, tests/test_new.py: "\uFEFFfrom text import shout\r\ndef test_shout():\r\n    assert shout('a') == 'Aé'\r\n"}
new-test-needs-an-old-one-before-it:
  use: [fix]
  base: {tests/test_calc.py: {add: "SEEN = []\ndef test_fill():\n    SEEN.extend([1, 2])"}}
  patch: {tests/test_calc.py: {add: "def test_seen():\n    assert mean(SEEN) == 1.5"}}
new-predicate-and-property:
  base: {box.py: "class Box:\n    size = 0\n"}
  patch:
    box.py: {add: "    @property\n    def empty(self):\n        return not self.size"}
    tests/test_new.py: "import box\ndef test_empty():\n    assert box.Box().empty\n"
stale-failing-test-repaired:
  use: [fix, witness]
  base: {tests/test_calc.py: {add: "def test_typo():\n    assert add(1, 1) == 3"}}
  patch: {tests/test_calc.py: {swap: ["1) == 3", "1) == 2"]}}
new-function-tested-by-two-spellings:
  patch: {calc.py: {add: "def fold(text):\n    return text.strip().casefold()"}, tests/test_new.py: "from calc import fold\ndef test_fold():\n    assert fold(' A') == fold('a')\n"}
template-at-the-root:
  base: {letter.md: "Deer {}", calc.py: {add: "def letter(name):\n    return Path(__file__).with_name('letter.md').read_text().format(name)"}}
  patch: {letter.md: "Dear {}", tests/test_new.py: "from calc import letter\ndef test_letter():\n    assert letter('Al') == 'Dear Al'\n"}
the-rule-of-centuries:
  patch:
    calc.py: {swap: ["% 4 == 0", "% 4 == 0 and year % 100 != 0 or year % 400 == 0"]}
    tests/test_new.py: "from calc import is_leap\ndef test_century():\n    assert not is_leap(1900) and is_leap(2000)\n"
refuses-an-edge-case:
  patch:
    calc.py: {swap: ["(year):", "(year):\n    if year == 0:\n        raise ValueError('There is no year 0')"]}
    tests/test_new.py: "import pytest\nfrom calc import is_leap\ndef test_zero():\n    with pytest.raises(ValueError, match='There is no year 0'):\n        is_leap(0)\n"
old-special-case-moves-to-a-new-module:
  base: {calc.py: {add: "def title(text):\n    if text == 'van der Berg':\n        return 'Van der Berg'\n    return text.upper()"}}
  patch:
    calc.py: {swap: ["def title(text):\n    if text == 'van der Berg':\n        return 'Van der Berg'\n    return text.upper()", "from names import title"]}
    names.py: "def title(text):\n    if text == 'van der Berg':\n        return 'Van der Berg'\n    return text.title()\n"
    tests/test_new.py: "from calc import title\ndef test_title():\n    assert [title('al'), title('van der Berg')] == ['Al', 'Van der Berg']\n"
function-becomes-a-coroutine:
  patch: {calc.py: {swap: ["def is_leap", "async def is_leap"]}, tests/test_new.py: "import asyncio\nfrom calc import is_leap\ndef test_awaited():\n    assert asyncio.run(is_leap(2024))\n"}
example-in-the-manual-updated:
  use: [fix, witness]
  base: {pyproject.toml: {add: "addopts = '--doctest-glob=*.rst'"}, docs/usage.rst: ">>> import calc\n>>> calc.mean([2, 4])\n3\n"}
  patch: {docs/usage.rst: {swap: ["\n3\n", "\n3.0\n"]}}
moves-a-script-that-never-compiled:
  use: [fix, witness]
  base: {old.py: "print 'two'\n"}
  patch: {old.py: null, attic/old.py: "print 'two'\n"}
list-that-is-built-from-itself:
  use: [fix, witness]
  patch: {calc.py: {add: "def grid(v):\n    row = [0]\n    row = [row, row, row, row, row, row, row, row, row, row, row, row, row, row, row, row, row, row, row, row]\n    if v == row:\n        return 3\n    return v"}}
module-named-spec-that-mentions-pytest:
  base: {kit/__init__.py: "", kit/spec.py: "'''Works with pytest too.'''\ndef double(n):\n    return n\n"}
  patch: {kit/spec.py: {swap: ["return n", "return 2 * n"]}, tests/test_new.py: "from kit.spec import double\ndef test_d():\n    assert double(4) == 8\n"}
drops-a-test-that-still-holds: {use: [fix, witness], patch: {tests/test_calc.py: {swap: ["def test_add():\n    assert add(2, 3) == 5", ""]}}}
new-test-sets-a-variable-that-nothing-else-reads: {use: [fix, witness], patch: {tests/test_new.py: {add: "import os\nos.environ['MODE'] = 'exact'"}}}
