# The project that every case patches. `mean` rounds down, and `slug` keeps punctuation.
files:
  pyproject.toml: |
    [tool.pytest.ini_options]
    pythonpath = ["."]
  README.md: |
    # calc
  calc.py: |
    import json
    from pathlib import Path

    __version__ = "1.0"
    RETRIES = 2


    def add(a, b):
        return a + b


    def mean(values):
        return sum(values) // len(values)


    def slug(text):
        return text.lower().replace(" ", "-")


    def is_leap(year):
        return year % 4 == 0


    def metres(unit):
        return json.loads(Path(__file__).with_name("units.json").read_text())[unit]
  units.json: |
    {"m": 1, "km": 100}
  tests/test_calc.py: |
    import pytest

    from calc import add, mean, slug


    def test_add():
        assert add(2, 3) == 5


    @pytest.mark.parametrize("case", [([2, 4], 3), ([7], 7)])
    def test_mean(case):
        assert mean(case[0]) == case[1]


    def test_slug():
        assert slug("A B") == "a-b"

pieces:
  fix:
    calc.py: {swap: ["//", "/"]}
  witness:
    tests/test_new.py: |
      from calc import mean


      def test_fraction():
          assert mean([1, 2]) == 1.5
  break:
    calc.py: {swap: ["a + b", "a - b"]}
  tidy:
    calc.py: {swap: ["return a + b", "total = a + b\n    return total"]}
