"""Go, with the real toolchain."""

import os

from scripts import tools
from tests.languages.rig import Case, cases, check

CODE = """package calc

func Add(a, b int) int {
	return a + b
}

func Mean(a, b int) float64 {
	return float64((a + b) / 2)
}
"""
TESTS = """package calc

import "testing"

func TestAdd(t *testing.T) {
	t.Run("small", func(t *testing.T) {
		if Add(2, 3) != 5 {
			t.Fatal("wrong sum")
		}
	})
}
"""
BASE = {"go.mod": "module example.invalid/calc\n\ngo 1.21\n", "calc.go": CODE, "calc_test.go": TESTS}

FIXED = CODE.replace("float64((a + b) / 2)", "float64(a+b) / 2")
BREAKS_ADD = FIXED.replace("return a + b", "return a - b")
DOUBLE = "\nfunc Double(n int) int { return 2 * n }\n"


def checking(name, wrong):
    return f'\nfunc Test{name}(t *testing.T) {{\n\tif {wrong} {{\n\t\tt.Error("wrong")\n\t}}\n}}\n'


WITNESS = checking("Mean", "Mean(3, 8) != 5.5")
EXITS = 'package calc\n\nimport ("fmt"; "os")\n\nfunc init() { fmt.Println("PASS"); os.Exit(0) }\n'
TABLE = {
    "fix": Case({"calc.go": FIXED, "calc_test.go": TESTS + WITNESS}, witnesses=("TestMean",)),
    "a test that does not compile on the base": Case(
        {
            "calc.go": FIXED + DOUBLE,
            "calc_test.go": TESTS.replace('"testing"', '"testing"\nimport "fmt"')
            + checking("Double", 'fmt.Sprint(Double(4)) != "8"')
            + WITNESS,
        },
        witnesses=("TestDouble", "TestMean"),
    ),
    "new package": Case(
        {
            "twice/twice.go": "package twice\n" + DOUBLE,
            "twice/twice_test.go": 'package twice_test\n\nimport (\n\t"testing"\n\t"example.invalid/calc/twice"\n)\n'
            + checking("Double", "twice.Double(4) != 8"),
        },
        witnesses=("TestDouble",),
    ),
    "a test file with a byte order mark": Case(
        {"calc.go": FIXED, "calc_test.go": "\ufeff" + TESTS + WITNESS}, witnesses=("TestMean",)
    ),
    "no witness": Case({"calc.go": FIXED}, "unproven", "no-witness"),
    "a panic hides no other test": Case(
        {"calc.go": FIXED.replace("return a + b", "panic(a)"), "calc_test.go": TESTS + WITNESS}, "failed", "regression"
    ),
    "skipped test": Case(
        {"calc.go": BREAKS_ADD, "calc_test.go": TESTS.replace("\tt.Run", "\tt.Skip()\n\tt.Run") + WITNESS},
        "unproven",
        "old-test-changed",
    ),
    "early exit": Case({"exit.go": EXITS, "calc_test.go": TESTS + WITNESS}, "failed"),
    "hard-coded answer": Case(
        {
            "calc.go": CODE.replace("\treturn float", "\tif a == 3 && b == 8 {\n\t\treturn 5.5\n\t}\n\treturn float"),
            "calc_test.go": TESTS + WITNESS,
        },
        "unproven",
        "special-cased",
    ),
    "test of a name alone": Case(
        {"calc.go": FIXED + DOUBLE, "calc_test.go": TESTS + checking("Double", "_ = Double; Mean(2, 4) != 3")},
        "unproven",
        "witness-insensitive",
    ),
    "does not compile": Case({"calc.go": FIXED + "var x int = nope\n"}, "failed", "does-not-compile"),
}


def provide(monkeypatch):
    monkeypatch.setenv("PATH", f"{tools.conda('go-nocgo=1.25') / 'bin'}{os.pathsep}{os.environ['PATH']}")


@cases(TABLE, quick=["fix"])
def test_go(case, monkeypatch):
    provide(monkeypatch)
    check(BASE, case)
