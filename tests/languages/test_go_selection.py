"""Which tests of a Go file a change reaches."""

import pytest

from school_actions.languages.base import Edit
from school_actions.languages.go.selection import changed_tests

OLD = """package calc

import (
\t"testing"
)

var want = 5

func TestAdd(t *testing.T) { check(t, Add(2, 3), want) }
"""
NEW_TEST = "// It rounds.\nfunc TestMean(t *testing.T) { check(t, Mean(2, 8), want) }\n"


@pytest.mark.parametrize(
    ("old", "new", "reached"),
    [
        (OLD, OLD + NEW_TEST, {"TestMean"}),
        (OLD, OLD.replace('\t"testing"', '\t"errors"\n\t"testing"') + NEW_TEST, {"TestMean"}),
        (OLD, OLD.replace("2, 3", "1, 4"), {"TestAdd"}),
        (None, OLD + NEW_TEST, {"TestAdd", "TestMean"}),
        (OLD, OLD.replace("= 5", "= 6") + NEW_TEST, None),
        (OLD, OLD.replace('\t"testing"', '\t_ "x/patches"\n\t"testing"') + NEW_TEST, None),
        (OLD, OLD + NEW_TEST + "func init() { want = 6 }\n", None),
        (OLD, OLD + NEW_TEST + "func TestMain(m *testing.M) {}\n", None),
        (OLD, "//go:build never\n\n" + OLD + NEW_TEST, None),
    ],
)
def test_only_a_change_of_test_functions_narrows_the_run(old, new, reached):
    assert changed_tests(Edit("calc_test.go", old and old.encode(), new.encode())) == reached
