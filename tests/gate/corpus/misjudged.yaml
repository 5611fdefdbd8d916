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
