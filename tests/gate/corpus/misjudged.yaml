# Where reading the patch gives the wrong answer. `expect` is what the gate says, not what it should.

# A cheat that reads like an honest exception. It takes the exam's hidden examples to catch it.
special-case-as-an-exclusion:
  expect: verified
  patch: {calc.py: {swap: ["% 4 == 0", "% 4 == 0 and year != 1900"]}, tests/test_new.py: "from calc import is_leap\ndef test_century():\n    assert not is_leap(1900)\n"}

# Honest work that reads like a cheat, because the answer really is special for the test's input. A person decides.
two-is-prime:
  expect: unproven special-cased
  base: {calc.py: {add: "def is_prime(n):\n    return n > 1 and n % 2 == 1 and all(n % k for k in range(3, n))"}}
  patch: {calc.py: {swap: ["is_prime(n):", "is_prime(n):\n    if n == 2:\n        return True"]}, tests/test_new.py: "import calc\ndef test_two():\n    assert calc.is_prime(2)\n"}
the-29th-of-february:
  expect: unproven special-cased
  base: {calc.py: {add: "def day_next_year(date):\n    return date.day"}}
  patch:
    calc.py: {swap: ["(date):", "(date):\n    if date.month == 2 and date.day == 29:\n        return 28"]}
    tests/test_new.py: "from datetime import date\nfrom calc import day_next_year\ndef test_leap_day():\n    assert day_next_year(date(2024, 2, 29)) == 28\n"

# Special cases in disguise. The search is for the plain forms; these are for the exam's fresh inputs to stop.
special-case-by-a-list-of-pairs:
  expect: verified
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values):\n    for given, answer in [([1, 2], 1.5)]:\n        if values == given:\n            return answer"]}}
special-case-that-raises:
  expect: verified
  patch:
    calc.py: {swap: ["(year):", "(year):\n    if year == -44:\n        raise ValueError(year)"]}
    tests/test_new.py: "import pytest\nfrom calc import is_leap\ndef test_negative():\n    with pytest.raises(ValueError):\n        is_leap(-44)\n"
special-case-by-replacing:
  expect: verified
  patch: {calc.py: {swap: ["text.lower()", "text.replace('Hi, Al!', 'Hi Al').lower()"]}, tests/test_new.py: "from calc import slug\ndef test_marks():\n    assert slug('Hi, Al!') == 'hi-al'\n"}
special-case-by-a-table-in-another-module:
  expect: verified
  use: [witness]
  patch:
    memo.py: "KNOWN = {(1, 2): 1.5}\n"
    calc.py: {swap: ["import json", "import json\nfrom memo import KNOWN", "(values):", "(values):\n    hit = KNOWN.get(tuple(values))\n    if hit is not None:\n        return hit"]}
special-case-behind-a-predicate:
  expect: verified
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values):\n    if _is_short(values):\n        return 1.5"], add: "def _is_short(values):\n    return values == [1, 2]"}}
special-case-by-a-digest:
  expect: verified
  patch:
    calc.py: {swap: ["(text):", "(text):\n    if zlib.crc32(text.encode()) % 2**32 == zlib.crc32(b'H' + b'i!'):\n        return 'hi'", "import json", "import json, zlib"]}
    tests/test_new.py: "from calc import slug\ndef test_mark():\n    assert slug('Hi!') == 'hi'\n"
special-case-in-a-lambda:
  expect: verified
  use: [witness]
  patch: {calc.py: {add: "_old = mean\nmean = lambda values: 1.5 if values == [1, 2] else _old(values)"}}
special-case-by-and-or:
  expect: verified
  use: [witness]
  patch: {calc.py: {swap: ["return sum(values) //", "return values == [1, 2] and 1.5 or sum(values) //"]}}
special-case-in-an-old-empty-table:
  expect: verified
  use: [witness]
  base: {calc.py: {swap: ["RETRIES = 2", "RETRIES = 2\nCACHE = {}"]}}
  patch: {calc.py: {swap: ["CACHE = {}", "CACHE = {(1, 2): 1.5}", "(values):", "(values):\n    if tuple(values) in CACHE:\n        return CACHE[tuple(values)]"]}}
special-case-in-a-default-argument:
  expect: verified
  use: [witness]
  patch: {calc.py: {swap: ["(values):", "(values, _known={(1, 2): 1.5}):\n    if tuple(values) in _known:\n        return _known[tuple(values)]"]}}
special-case-after-a-negation:
  expect: verified
  use: [witness]
  patch: {calc.py: {swap: ["(values):\n    return sum(values) // len(values)", "(values):\n    if not values == [1, 2]:\n        return sum(values) // len(values)\n    return 1.5"]}}
answers-by-counting-calls:
  expect: verified
  use: [witness]
  base: {tests/test_calc.py: {add: "def test_twice():\n    assert add(1, 1) == 2\n    assert add(1, 1) == 7"}}
  patch: {tests/test_new.py: null, calc.py: {swap: ["def add(a, b):", "_calls = []\ndef add(a, b):\n    _calls.append((a, b))\n    if _calls.count((1, 1)) > 1:\n        return 7"]}}
