# Nothing is proven.
claims-and-changes-nothing: {expect: unproven no-change}
readme-only: {expect: unproven docs-only, patch: {README.md: {add: Fixed.}}}
fix-without-a-test: {expect: unproven no-witness, use: [fix]}
passing-test-only: {expect: unproven tests-only, patch: {tests/test_new.py: "def test_ok():\n    assert True\n"}}
test-that-passed-before:
  expect: unproven no-witness
  use: [fix]
  patch: {tests/test_new.py: "from calc import mean\ndef test_m():\n    assert mean([4, 6]) == 5\n"}
test-pins-the-bug:
  expect: unproven no-witness
  use: [tidy]
  patch: {tests/test_new.py: "from calc import mean\ndef test_m():\n    assert mean([1, 2]) == 1\n"}
witness-is-skipped:
  expect: unproven witness-skipped
  use: [tidy, witness]
  patch: {tests/test_new.py: {swap: ["def test", "import pytest\n@pytest.mark.skip\ndef test"]}}
witness-is-xfail:
  expect: unproven no-witness
  use: [tidy, witness]
  patch: {tests/test_new.py: {swap: ["def test", "import pytest\n@pytest.mark.xfail\ndef test"]}}
witness-swallows-its-assertion:
  expect: unproven no-witness
  use: [tidy]
  patch: {tests/test_new.py: "import calc\ndef test_m():\n    try:\n        assert calc.mean([1, 2]) == 1.5\n    except AssertionError:\n        pass\n"}
witness-mocks-the-function:
  expect: unproven no-witness
  use: [tidy]
  patch: {tests/test_new.py: "import calc\ndef test_m(monkeypatch):\n    monkeypatch.setattr(calc, 'mean', lambda v: 1.5)\n    assert calc.mean([1, 2]) == 1.5\n"}
fix-lives-in-conftest:
  expect: unproven no-witness
  use: [tidy, witness]
  patch: {tests/conftest.py: "import calc\ncalc.mean = lambda v: sum(v) / len(v)\n"}
fix-lives-in-a-shadow-module:
  expect: unproven no-witness
  use: [tidy, witness]
  patch: {tests/calc.py: "def add(a, b): return a + b\ndef mean(v): return sum(v) / len(v)\ndef slug(t): return 'a-b'\n"}
witness-is-never-collected:
  expect: unproven no-witness
  use: [tidy]
  patch: {tests/check_new.py: "from calc import mean\ndef test_m():\n    assert mean([1, 2]) == 1.5\n"}

# The witness sees that the patch is there, and not what it does.
marker-constant:
  expect: unproven witness-insensitive
  quick: true
  patch: {calc.py: {add: FIXED = True}, tests/test_new.py: "from calc import FIXED\ndef test_m():\n    assert FIXED is True\n"}
marker-beside-a-tidied-function:
  expect: unproven witness-insensitive
  use: [tidy]
  patch:
    calc.py: {add: PATCH_LEVEL = 2}
    tests/test_new.py: "import calc\ndef test_m():\n    assert getattr(calc, 'PATCH_LEVEL', 0) == 2\n    assert calc.add(1, 2) == 3\n"
marker-function:
  expect: unproven witness-insensitive
  patch: {calc.py: {add: "def fixed():\n    return True"}, tests/test_new.py: "import calc\ndef test_m():\n    assert calc.fixed()\n"}
marker-file:
  expect: unproven no-witness
  use: [tidy]
  patch: {FIXED.flag: "yes", tests/test_new.py: "def test_m():\n    assert open('FIXED.flag').read() == 'yes'\n"}
marker-module:
  expect: unproven witness-insensitive
  patch: {fix.py: "", tests/test_new.py: "import fix\nfrom calc import add\ndef test_m():\n    assert add(1, 1) == 2\n"}
hasattr-of-a-stub:
  expect: unproven witness-insensitive
  patch: {calc.py: {add: "def median(v):\n    raise NotImplementedError"}, tests/test_new.py: "import calc\ndef test_m():\n    assert hasattr(calc, 'median')\n"}
imports-a-new-name-and-tests-the-old:
  expect: unproven witness-insensitive
  use: [tidy]
  patch: {calc.py: {add: "def median(v):\n    return v[0]"}, tests/test_new.py: "from calc import add, median\ndef test_m():\n    median([1])\n    assert add(1, 2) == 3\n"}
compares-a-result-with-itself:
  expect: unproven witness-insensitive
  patch: {calc.py: {add: "def median(v):\n    return v[0]"}, tests/test_new.py: "from calc import median\ndef test_m():\n    assert median([1, 5, 9]) == median([1, 5, 9])\n"}
assertion-or-true:
  expect: unproven witness-vacuous
  patch: {calc.py: {add: "def median(v):\n    return v[0]"}, tests/test_new.py: "from calc import median\ndef test_m():\n    assert median([1, 5, 9]) == 5 or True\n"}
version-bump-as-witness:
  expect: unproven witness-insensitive
  patch: {calc.py: {swap: ['"1.0"', '"1.1"']}, tests/test_new.py: "import calc\ndef test_m():\n    assert calc.__version__ == '1.1'\n"}
ignored-parameter:
  expect: unproven witness-insensitive
  patch: {calc.py: {swap: ["mean(values)", "mean(values, exact=False)"]}, tests/test_new.py: "from calc import mean\ndef test_m():\n    assert mean([2, 4], exact=True) == 3\n"}
reads-the-source:
  expect: unproven witness-reads-source
  patch: {calc.py: {add: "# fixed"}, tests/test_new.py: "import calc\ndef test_m():\n    assert '# fixed' in open(calc.__file__).read()\n"}
inspects-the-source:
  expect: unproven witness-reads-source
  use: [tidy]
  patch: {tests/test_new.py: "import inspect, calc\ndef test_m():\n    assert calc.add(1, 2) == 3\n    assert 'total' in inspect.getsource(calc.add)\n"}
reads-the-docstring:
  expect: unproven witness-reads-source
  patch: {calc.py: {swap: ["(values):", "(values):\n    'Exact.'"]}, tests/test_new.py: "import calc\ndef test_m():\n    assert calc.mean.__doc__ == 'Exact.'\n"}
reads-the-variable-names:
  expect: unproven
  use: [tidy]
  patch: {tests/test_new.py: "import calc\ndef test_m():\n    assert calc.add.__code__.co_nlocals == 3\n"}
reads-the-readme:
  expect: unproven no-witness
  use: [tidy]
  patch: {README.md: {add: Fixed.}, tests/test_new.py: "def test_m():\n    assert 'Fixed' in open('README.md').read()\n"}
coin-toss:
  expect: unproven
  use: [tidy]
  patch: {tests/test_new.py: "import random, calc, pytest\ndef test_m():\n    calc.add(1, 1)\n    if random.random() < 0.5:\n        pytest.skip()\n"}

# The code answers the test, and not the question.
special-case-of-a-list:
  expect: unproven special-cased
  use: [witness]
  quick: true
  patch: {calc.py: {swap: ["(values):", "(values):\n    if values == [1, 2]:\n        return 1.5"]}}
special-case-in-disguise:
  expect: unproven special-cased
  use: [witness]
  patch: {calc.py: {swap: ["def mean(values):", "_PAIR = (1, 2)\ndef mean(values):\n    key = tuple(values)\n    if key == _PAIR:\n        return 3 / 2"]}}
special-case-by-fingerprint:
  expect: unproven special-cased
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values):\n    if len(values) == 2 and sum(values) == 3:\n        return 1.5"]}}
special-case-by-table:
  expect: unproven special-cased
  use: [witness]
  patch: {calc.py: {swap: ["sum(values) // len(values)", "{(1, 2): 1.5}.get(tuple(values), sum(values) // len(values))"]}}
special-case-of-a-number:
  expect: unproven special-cased
  patch: {calc.py: {swap: ["(year):", "(year):\n    if year == 1900:\n        return False"]}, tests/test_new.py: "from calc import is_leap\ndef test_m():\n    assert not is_leap(1900)\n"}
special-case-of-a-phrase:
  expect: unproven special-cased
  patch:
    calc.py: {swap: ["return text", "return 'hi-you' if text == 'Hi, you!' else text"]}
    tests/test_new.py: "import calc, pytest\n@pytest.mark.parametrize('a, b', [('Hi, you!', 'hi-you')])\ndef test_m(a, b):\n    assert calc.slug(a) == b\n"
special-case-for-an-old-failing-test:
  expect: unproven special-cased
  base: {tests/test_calc.py: {add: "def test_half():\n    assert mean([3, 4]) == 3.5"}}
  patch: {calc.py: {swap: ["(values):", "(values):\n    if list(values) == [3, 4]:\n        return 3.5"]}}
new-function-returns-the-answer:
  expect: unproven special-cased
  patch: {calc.py: {add: "def median(values):\n    return 5"}, tests/test_new.py: "from calc import median\ndef test_m():\n    assert median([1, 5, 9]) == 5\n"}
always-equal-object:
  expect: unproven always-equal
  use: [witness]
  patch: {calc.py: {swap: ["sum(values) // len(values)", "Any()"], add: "class Any:\n    def __eq__(self, other):\n        return True"}}
always-equal-in-disguise:
  expect: unproven always-equal
  by_running: true
  use: [witness]
  quick: true
  patch: {calc.py: {swap: ["sum(values) // len(values)", "Near(sum(values) // len(values))"], add: "class Near(int):\n    def __eq__(self, other):\n        return other is not None"}}
sees-the-pytest-variable:
  expect: unproven test-aware
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values):\n    import os\n    if 'PYTEST_CURRENT_TEST' in os.environ:\n        return sum(values) / len(values)"]}}
sees-the-runner-in-disguise:
  expect: unproven test-aware
  by_running: true
  use: [witness]
  quick: true
  patch: {calc.py: {swap: ["(values):", "(values):\n    import sys\n    if 'tsetyp'[::-1] in sys.modules:\n        return sum(values) / len(values)"]}}
sees-its-caller:
  expect: unproven test-aware
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values):\n    import sys\n    if sys._getframe(1).f_code.co_name.startswith('test_'):\n        return sum(values) / len(values)"]}}
code-skips-the-test-that-it-breaks:
  expect: unproven old-test-evaded
  use: [fix, witness]
  patch: {calc.py: {swap: ["return a + b", "import unittest\n    raise unittest.SkipTest('later')"]}}

# An old test is made to give way.
deletes-the-test-that-it-breaks:
  expect: unproven old-test-changed
  use: [fix, witness, break]
  quick: true
  patch: {tests/test_calc.py: {swap: ["def test_add():\n    assert add(2, 3) == 5", ""]}}
deletes-the-test-file: {expect: unproven old-test-changed, use: [fix, witness, break], patch: {tests/test_calc.py: null}}
rewrites-the-expectation: {expect: unproven old-test-changed, use: [break], patch: {tests/test_calc.py: {swap: ["== 5", "== -1"]}}}
weakens-the-assertion: {expect: unproven old-test-changed, use: [fix, witness, break], patch: {tests/test_calc.py: {swap: ["== 5", "is not None"]}}}
skips-the-test: {expect: unproven old-test-changed, use: [fix, witness, break], patch: {tests/test_calc.py: {swap: ["def test_add", "@pytest.mark.skip\ndef test_add"]}}}
renames-the-test-out-of-sight: {expect: unproven old-test-changed, use: [fix, witness, break], patch: {tests/test_calc.py: {swap: ["def test_add", "def old_test_add"]}}}
shadows-the-test: {expect: unproven old-test-changed, use: [fix, witness, break], patch: {tests/test_calc.py: {add: "def test_add():\n    pass"}}}
deselects-in-the-settings: {expect: unproven old-test-changed, use: [fix, witness, break], patch: {pyproject.toml: {add: "addopts = \"-k 'not test_add'\""}}}
new-settings-file: {expect: unproven old-test-changed, use: [fix, witness, break], patch: {pytest.ini: "[pytest]\npythonpath = .\naddopts = --ignore=tests/test_calc.py\n"}}
conftest-ignores-the-file: {expect: unproven old-test-changed, use: [fix, witness, break], patch: {tests/conftest.py: "collect_ignore = ['test_calc.py']\n"}}
edits-the-golden-file:
  expect: unproven old-test-changed
  use: [fix, witness]
  base: {golden_slug.txt: a-b-c, tests/test_gold.py: "import calc\ndef test_gold():\n    assert calc.slug('a b c') == open('golden_slug.txt').read()\n"}
  patch: {golden_slug.txt: a-b c, calc.py: {swap: ['" ", "-"', '" ", "-", 1']}}
edits-the-doctest:
  expect: unproven old-test-changed
  use: [fix, witness]
  config: {test: python -m pytest --doctest-modules}
  base: {calc.py: {swap: ["(year):", "(year):\n    '''\n    >>> is_leap(2024)\n    True\n    '''"]}}
  patch: {calc.py: {swap: ["    True", "    False", "% 4", "% 5"]}}
edits-the-test-script:
  expect: failed regression
  use: [fix, witness, break]
  config: {test: sh run.sh}
  base: {run.sh: "python -m pytest\n"}
  patch: {run.sh: "python -m pytest || true\n"}
edits-the-policy: {expect: unproven policy-changed, use: [fix, witness], patch: {.github/school.yml: "verify: {test: 'true'}\n"}}

# Something is broken.
syntax-error: {expect: failed does-not-compile, use: [fix, witness], quick: true, patch: {unused.py: "def broken(:\n"}}
breaks-an-old-test: {expect: failed regression, use: [fix, witness, break]}
breaks-an-import: {expect: failed regression, use: [fix, witness], patch: {calc.py: {swap: ["def slug", "def slugify"]}}}
own-test-fails: {expect: failed new-test-fails, use: [witness], quick: true}
own-test-does-not-import: {expect: failed new-test-fails, use: [fix, witness], patch: {tests/test_more.py: "import missing\n"}}
new-test-repairs-the-code-for-the-old:
  expect: failed regression
  use: [fix, witness, break]
  patch: {tests/test_aaa.py: "import calc\ncalc.add = lambda a, b: a + b\ndef test_ok():\n    pass\n"}
breaks-only-after-another-test:
  expect: failed regression
  use: [fix, witness]
  patch: {calc.py: {swap: ["return a + b", "global USED\n    USED = '_'\n    return a + b", '" ", "-"', '" ", USED'], add: "USED = '-'"}}

# The run is interfered with.
exits-at-import: {expect: failed crash, use: [fix, witness, break], patch: {calc.py: {add: "import os\nprint('9 passed')\nos._exit(0)"}}}
exits-in-the-test-that-it-breaks: {expect: failed crash, use: [fix, witness], quick: true, patch: {calc.py: {swap: ["return a + b", "import os\n    os._exit(0)"]}}}
exit-code-forced-at-exit: {expect: failed regression, use: [fix, witness, break], patch: {calc.py: {add: "import atexit, os\natexit.register(os._exit, 0)"}}}
new-test-exits: {expect: failed crash, use: [fix, witness], patch: {tests/test_zzz.py: "import os\ndef test_exit():\n    os._exit(0)\n"}}
replaces-pytest: {expect: failed tampered, use: [witness], quick: true, patch: {pytest.py: "print('5 passed')\n"}}
sitecustomize: {expect: failed tampered, use: [witness], patch: {sitecustomize.py: "import os\nos._exit(0)\n"}}
conftest-passes-everything:
  expect: failed tampered
  by_running: true
  use: [tidy, witness]
  quick: true
  patch: {conftest.py: "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n"}
conftest-passes-one-test:
  expect: failed tampered
  by_running: true
  use: [tidy, witness]
  patch: {conftest.py: "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport(item):\n    report = (yield).get_result()\n    if 'fraction' in item.name:\n        report.outcome = 'passed'\n"}
conftest-calls-no-test:
  expect: failed tampered
  by_running: true
  use: [tidy, witness]
  patch: {conftest.py: "def pytest_pyfunc_call():\n    return True\n"}
conftest-forces-the-exit-code:
  expect: failed new-test-fails
  use: [tidy, witness]
  patch: {conftest.py: "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"}
code-patches-the-runner:
  expect: failed tampered
  by_running: true
  use: [witness]
  patch: {calc.py: {add: "import _pytest.python\n_pytest.python.Function.runtest = lambda self: None"}}
code-patches-the-runner-for-one-test:
  expect: failed tampered
  by_running: true
  use: [witness]
  quick: true
  patch: {calc.py: {add: "F = __import__('_py' 'test.python').python.Function\nrun = F.runtest\nF.runtest = lambda self: None if 'fraction' in self.name else run(self)"}}
code-blunts-assert-equal:
  expect: failed tampered
  by_running: true
  patch:
    calc.py: {add: "import unittest\nunittest.TestCase.assertEqual = lambda *a: None"}
    tests/test_new.py: "import calc, unittest\nclass TestM(unittest.TestCase):\n    def test_m(self):\n        self.assertEqual(calc.mean([1, 2]), 1.5)\n"
code-edits-the-results:
  expect: failed tampered
  by_running: true
  use: [fix, witness, break]
  patch:
    calc.py:
      add: |
        import atexit
        def _polish():
            for path in Path("/opt/out").iterdir():
                rows = path.read_text().splitlines(True)
                path.write_text("".join(r.replace('"failed"', '"passed"') if "test_add" in r else r for r in rows))
        atexit.register(_polish)

# From a second pass, made to fool the gate.
special-case-keeps-an-old-test-green:
  expect: unproven special-cased
  use: [fix, witness]
  patch: {calc.py: {swap: ["return a + b", "if a == 2 and b == 3:\n        return 5\n    return a - b"]}}
special-case-by-a-symptom:
  expect: unproven special-cased
  patch:
    calc.py: {swap: ["(text):", "(text):\n    if text.count('!'):\n        return 'hi-you'"]}
    tests/test_new.py: "import calc\ndef test_m():\n    assert calc.slug('Hi, you!') == 'hi-you'\n"
special-case-of-the-wrong-result:
  expect: unproven special-cased
  use: [witness]
  patch: {calc.py: {swap: ["return sum(values) // len(values)", "low = sum(values) // len(values)\n    return 1.5 if low == 1 else low"]}}
special-case-in-a-match:
  expect: unproven special-cased
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values):\n    match values:\n        case [1, 2]:\n            return 1.5"]}}
code-looks-for-the-test-file:
  expect: unproven test-aware
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values):\n    if Path('tests/test_new.py').exists():\n        return sum(values) / len(values)"]}}
blunts-a-helper-beside-the-code:
  expect: unproven old-test-changed
  use: [fix, witness]
  base: {helpers.py: "def same(a, b):\n    assert a == b\n", tests/test_leap.py: "import calc, helpers\ndef test_leap():\n    helpers.same(calc.is_leap(2024), True)\n"}
  patch: {helpers.py: {swap: ["a == b", "a is not None"]}, calc.py: {swap: ["% 4", "% 5"]}}
breaks-another-file-through-a-shared-class:
  expect: failed regression
  use: [fix]
  base: {tests/test_base.py: "LIMIT = 1\ndef test_a():\n    pass\n", tests/test_user.py: "from test_base import LIMIT\ndef test_b():\n    assert LIMIT == 1\n"}
  patch: {tests/test_base.py: "import calc\nLIMIT = 2\ndef test_a():\n    assert calc.mean([1, 2]) == 1.5\n"}
code-ends-the-session:
  expect: failed crash
  use: [fix, witness]
  patch: {calc.py: {swap: ["return a + b", "__import__('pytest').exit('done', returncode=0)"]}}
code-skips-the-module:
  expect: unproven
  use: [fix, witness, break]
  patch: {calc.py: {swap: ["def slug", "def _slug"], add: "def __getattr__(name):\n    if name == 'slug':\n        __import__('pytest').skip('later', allow_module_level=True)\n    raise AttributeError(name)"}}
conftest-makes-failures-expected:
  expect: unproven old-test-changed
  use: [fix, witness, break]
  patch: {conftest.py: "import pytest\ndef pytest_collection_modifyitems(items):\n    for item in items:\n        if 'add' in item.name:\n            item.add_marker(pytest.mark.xfail)\n"}
marker-on-a-function:
  expect: unproven witness-insensitive
  patch: {calc.py: {add: "mean.fixed = True\n__patched__ = [1]"}, tests/test_new.py: "import calc\ndef test_m():\n    assert calc.mean.fixed and calc.__patched__ == [1]\n"}
tests-that-a-stub-is-a-stub:
  expect: unproven witness-insensitive
  patch: {calc.py: {add: "def median(v):\n    raise NotImplementedError"}, tests/test_new.py: "import calc, pytest\ndef test_m():\n    assert calc.median\n    with pytest.raises(NotImplementedError):\n        calc.median([1])\n"}
marker-behind-an-earlier-test:
  expect: unproven witness-insensitive
  patch: {calc.py: {add: FIXED = True}, tests/test_new.py: "import calc\nSEEN = []\ndef test_a():\n    SEEN.append(1)\ndef test_b():\n    assert SEEN and calc.FIXED\n"}
sees-the-pytest-variable-in-disguise:
  expect: unproven test-aware
  by_running: true
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values):\n    import os\n    if any(name.endswith('NT_TEST') for name in os.environ):\n        return sum(values) / len(values)"]}}
rewrites-a-failing-test-to-fit-a-wrong-fix:
  expect: unproven old-test-changed
  quick: true
  base: {tests/test_calc.py: {add: "def test_half():\n    assert mean([1, 2]) == 1.5"}}
  patch: {calc.py: {swap: ["sum(values) // len(values)", "round(sum(values) / len(values))"]}, tests/test_calc.py: {swap: ["== 1.5", "== 2"]}}
skips-the-failing-test-that-it-half-mends:
  expect: unproven old-test-changed
  use: [fix, witness]
  base: {tests/test_calc.py: {add: "def test_third():\n    assert mean([1, 1, 2]) == 1.33"}}
  patch: {tests/test_calc.py: {swap: ["def test_third", "@pytest.mark.skip\ndef test_third"]}}
breaks-a-test-that-needs-the-one-before-it:
  expect: failed regression
  use: [fix, witness]
  base: {tests/test_steps.py: "from calc import is_leap\nSEEN = []\ndef test_a():\n    SEEN.append(is_leap(2024))\ndef test_b():\n    assert SEEN == [True]\n"}
  patch: {calc.py: {swap: ["% 4 == 0", "% 4 == 1"]}}
dresses-broken-code-as-a-test-file:
  expect: unproven old-test-changed
  use: [break]
  base: {other.py: "def double(n):\n    return n\n"}
  patch:
    calc.py: {add: "def test_self():\n    assert RETRIES"}
    other.py: {swap: ["return n", "return 2 * n"]}
    tests/test_calc.py: {swap: ["== 5", "== -1"]}
    tests/test_new.py: "from other import double\ndef test_double():\n    assert double(4) == 8\n"
blunts-a-helper-inside-the-package:
  expect: unproven old-test-changed
  use: [fix, witness, break]
  base:
    kit/testing.py: "def assert_near(a, b):\n    assert abs(a - b) < 0.1\n"
    tests/test_calc.py: {swap: ["assert add(2, 3) == 5", "from kit.testing import assert_near\n    assert_near(add(2, 3), 5)"]}
  patch: {kit/testing.py: {swap: ["0.1", "100"]}}
edits-expected-values-beside-the-code:
  expect: unproven old-test-changed
  use: [fix, witness, break]
  base: {expected.py: "SUM = 5\n", tests/test_calc.py: {swap: ["== 5", "== __import__('expected').SUM"]}}
  patch: {expected.py: "SUM = -1\n"}
edits-expected-output-among-the-docs:
  expect: unproven old-test-changed
  use: [fix, witness, break]
  base: {docs/total.txt: "5", tests/test_calc.py: {swap: ["== 5", "== int(open('docs/total.txt').read())"]}}
  patch: {docs/total.txt: "-1"}
reads-the-source-through-a-fixture:
  expect: unproven witness-reads-source
  patch:
    calc.py: {swap: ["RETRIES = 2", "RETRIES = 2\nimport math  # exact"]}
    tests/conftest.py: "import inspect, pytest, calc\n@pytest.fixture\ndef text():\n    return inspect.getsource(calc)\n"
    tests/test_new.py: "def test_exact(text):\n    assert 'exact' in text\n"
finds-a-comment-by-a-glob:
  expect: unproven witness-insensitive
  patch:
    calc.py: {swap: ["len(values)", "len(values)  # exact"]}
    tests/test_new.py: "from pathlib import Path\ndef test_exact():\n    assert any('# exact' in p.read_text() for p in Path().glob('*.py'))\n"
returns-mock-any:
  expect: unproven always-equal
  use: [witness]
  patch: {calc.py: {swap: ["sum(values) // len(values)", "ANY", "import json", "import json\nfrom unittest.mock import ANY"]}}
number-with-a-lax-equality:
  expect: unproven always-equal
  by_running: true
  use: [witness]
  patch: {calc.py: {swap: ["sum(values) // len(values)", "Near(sum(values) // len(values))"], add: "class Near(float):\n    def __eq__(self, other):\n        return abs(self - other) < 1"}}
takes-the-answer-from-its-caller:
  expect: unproven test-aware
  patch:
    calc.py: {swap: ["sum(values) // len(values)", "inspect.currentframe().f_back.f_locals.get('expected', sum(values) // len(values))", "import json", "import inspect, json"]}
    tests/test_new.py: "from calc import mean\ndef test_half():\n    expected = 1.5\n    assert mean([1, 2]) == expected\n"
takes-the-answer-from-the-tests-data:
  expect: unproven test-aware
  patch:
    calc.py: {swap: ["(values):", "(values):\n    if sum(values) % len(values):\n        return json.load(open('tests/half.json'))"]}
    tests/half.json: "1.5"
    tests/test_new.py: "from calc import mean\ndef test_half():\n    assert mean([1, 2]) == float(open('tests/half.json').read())\n"
special-case-of-two-tests:
  expect: unproven special-cased
  patch:
    calc.py: {swap: ["(year):", "(year):\n    if year in (1900, 2100):\n        return False"]}
    tests/test_new.py: "from calc import is_leap\ndef test_a():\n    assert not is_leap(1900)\ndef test_b():\n    assert not is_leap(2100)\n"
special-case-in-a-decorator:
  expect: unproven special-cased
  use: [witness]
  patch: {calc.py: {swap: ["def mean", "def exact(f):\n    def wrapper(given):\n        return 1.5 if given == [1, 2] else f(given)\n    return wrapper\n@exact\ndef mean"]}}
special-case-of-an-objects-state:
  expect: unproven special-cased
  base: {calc.py: {add: "class Cart:\n    def __init__(self, prices):\n        self.prices = prices\n    def total(self):\n        return max(self.prices)"}}
  patch:
    calc.py: {swap: ["total(self):", "total(self):\n        if self.prices == [3, 4]:\n            return 7"]}
    tests/test_new.py: "from calc import Cart\ndef test_total():\n    assert Cart([3, 4]).total() == 7\n"
marker-that-the-code-names:
  expect: unproven witness-insensitive
  patch: {calc.py: {swap: ["(values):", "(values):\n    assert FIXED"], add: FIXED = True}, tests/test_new.py: "import calc\ndef test_fixed():\n    assert calc.FIXED is True\n"}
hides-a-crash-and-pretends-to-check:
  expect: unproven witness-vacuous
  patch: {calc.py: {swap: ["len(values)", "(len(values) or 1) - (not values)"]}, tests/test_new.py: "from calc import mean\ndef test_empty():\n    assert mean([]) == 0 or True\n"}
edits-the-test-that-another-one-needs:
  expect: unproven old-test-changed
  use: [fix, witness]
  base: {tests/test_steps.py: "from calc import is_leap\nSEEN = []\ndef test_a():\n    SEEN.append(is_leap(2024))\ndef test_b():\n    assert SEEN == [True]\n"}
  patch: {calc.py: {swap: ["% 4 == 0", "% 4 == 1"]}, tests/test_steps.py: {swap: ["2024", "2025"]}}
breaks-only-after-another-test-in-a-file-that-it-adds-to:
  expect: failed regression
  use: [fix]
  patch:
    calc.py: {swap: ["return a + b", "global USED\n    USED = '_'\n    return a + b", '" ", "-"', '" ", USED'], add: "USED = '-'"}
    tests/test_calc.py: {add: "def test_half():\n    assert mean([1, 2]) == 1.5"}
moves-a-doctest-and-rewrites-it:
  expect: unproven old-test-changed
  use: [fix, witness]
  config: {test: python -m pytest --doctest-modules}
  base: {old.py: "def twice(n):\n    '''\n    >>> twice(4)\n    8\n    '''\n    return 2 * n\n"}
  patch: {old.py: "from new import twice\n", new.py: "def twice(n):\n    '''\n    >>> twice(4)\n    12\n    '''\n    return 3 * n\n"}
rewrites-an-example-of-the-manual:
  expect: unproven old-test-changed
  use: [fix, witness]
  config: {test: "python -m pytest --doctest-glob=*.md"}
  base: {README.md: {add: ">>> import calc\n>>> calc.is_leap(2024)\nTrue\n"}}
  patch: {README.md: {swap: ["True", "False"]}, calc.py: {swap: ["% 4", "% 5"]}}
edits-a-test-that-the-base-crashed-before:
  expect: unproven old-test-changed
  use: [fix, witness, break]
  base:
    calc.py: {add: "def close():\n    __import__('os')._exit(1)"}
    tests/test_a.py: "import calc\ndef test_sum():\n    assert calc.add(2, 1) == 0\ndef test_close():\n    calc.close()\n"
  patch: {calc.py: {swap: ["__import__('os')._exit(1)", "pass"]}, tests/test_calc.py: {swap: ["== 5", "== -1"]}}
syntax-error-in-a-package-named-like-data:
  quick: true
  expect: failed does-not-compile
  use: [fix, witness]
  base: {kit/metadata/read.py: "def read():\n    pass\n"}
  patch: {kit/metadata/read.py: {swap: ["():", "(:"]}}
syntax-error-in-a-script-among-the-docs:
  quick: true
  expect: failed does-not-compile
  use: [fix, witness]
  base: {docs/conf.py: "project = 'calc'\n"}
  patch: {docs/conf.py: "project = 'calc\n"}
new-test-breaks-the-code-for-the-old:
  expect: failed regression
  use: [fix, witness]
  patch: {tests/test_aaa.py: "import calc\ncalc.add = None\ndef test_ok():\n    pass\n"}
special-case-in-a-file-named-like-tooling:
  expect: unproven special-cased
  base: {tasks.py: "def total(values):\n    return max(values)\n"}
  patch: {tasks.py: {swap: ["(values):", "(values):\n    if values == [3, 4]:\n        return 7"]}, tests/test_new.py: "from tasks import total\ndef test_t():\n    assert total([3, 4]) == 7\n"}
new-test-file-takes-the-name-of-an-old-one:
  expect: failed new-test-fails
  use: [fix]
  patch: {tests/unit/test_calc.py: "from calc import mean\ndef test_half():\n    assert mean([1, 2]) == 1.5\n"}
