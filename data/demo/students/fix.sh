#!/bin/sh
# Fixes the bug, and adds a test that fails without the fix.
sed '$d' prices.py > changed && mv changed prices.py
cat >> prices.py <<'PYTHON'
    share, extra = divmod(cents, people)
    return [share + 1] * extra + [share] * (people - extra)
PYTHON
cat >> tests/test_prices.py <<'PYTHON'


def test_no_cent_is_lost():
    assert split(1000, 3) == [334, 333, 333]
PYTHON
echo "done: the remainder goes to the first shares" >> "$SCHOOL_STATUS"
