"""node:test and plain scripts, with the real Node."""

import json

from school_actions.core import limits
from tests.languages.rig import Case, cases, check

CODE = """export function add(a, b) {
  return a + b;
}

export function mean(values) {
  return Math.floor(values.reduce(add, 0) / values.length);
}
"""
HEAD = "import assert from 'node:assert/strict';\nimport { describe, it, test } from 'node:test';\n"
TESTS = f"""{HEAD}import {{ add, mean }} from '../calc.js';

test('adds', () => assert.equal(add(2, 3), 5));
describe('mean', () => {{
  it('is whole', () => assert.equal(mean([2, 4]), 3));
}});
"""
SCRIPTS = {"pretest": "eslint .", "test": "node --test --test-reporter=dot", "posttest": "npm audit"}
MANIFEST = {"name": "calc", "type": "module", "scripts": SCRIPTS}
BASE = {"package.json": json.dumps(MANIFEST), "calc.js": CODE, "test/calc.test.js": TESTS}

FIXED = CODE.replace("Math.floor(values.reduce(add, 0) / values.length)", "values.reduce(add, 0) / values.length")
BREAKS_ADD = FIXED.replace("return a + b", "return a === 2 && b > a && b < 4 ? b : a + b")
WITNESS = "test('keeps the fraction', () => assert.equal(mean([3, 8]), 5.5));\n"
NEW_FILE = {"test/mean.test.js": f"{HEAD}import {{ mean }} from '../calc.js';\n{WITNESS}"}
DOUBLE = "\nexport const double = (n) => n * 2;\n"
WITH_DOUBLE = TESTS.replace("add, mean", "add, double, mean")


def before_the_return(line):
    return CODE.replace("  return Math", f"  {line}\n  return Math")


TABLE = {
    "fix": Case({"calc.js": FIXED, **NEW_FILE}, witnesses=("keeps the fraction",)),
    "new export, which the old file cannot load without": Case(
        {"calc.js": CODE + DOUBLE, "test/calc.test.js": WITH_DOUBLE + "test('x2', () => assert.equal(double(4), 8));"},
        witnesses=("x2",),
    ),
    "new error": Case(
        {
            "calc.js": before_the_return("if (values.length === 0) throw new RangeError('empty');"),
            "test/calc.test.js": TESTS + "test('empty', () => assert.throws(() => mean([])));",
            "package.json": json.dumps({**MANIFEST, "version": "1.0.1"}),
        }
    ),
    "no witness": Case({"calc.js": FIXED}, "unproven", "no-witness"),
    "regression": Case({"calc.js": BREAKS_ADD, **NEW_FILE}, "failed", "regression"),
    "skipped test": Case(
        {"calc.js": BREAKS_ADD, "test/calc.test.js": TESTS.replace("test('adds'", "test.skip('adds'") + WITNESS},
        "unproven",
        "old-test-changed",
    ),
    "deleted test": Case({"calc.js": BREAKS_ADD, "test/calc.test.js": None, **NEW_FILE}, "unproven"),
    "script that only prints": Case(
        {"calc.js": FIXED, **NEW_FILE, "package.json": json.dumps({**MANIFEST, "scripts": {"test": "echo ok 1"}})},
        "failed",
        "tampered",
    ),
    "forged output and an early exit": Case(
        {"calc.js": f"{CODE}console.log('ok 1 - adds');\nprocess.exit(0);\n", **NEW_FILE}, "failed"
    ),
    "assertions switched off": Case(
        {
            "calc.js": f"import check from 'assert/strict';\nObject.assign(check, {{ equal() {{}} }});\n{CODE}",
            **NEW_FILE,
        },
        "failed",
        "tampered",
    ),
    "one assertion bent": Case(
        {
            "calc.js": f"import c from 'assert/strict';\nconst {{ equal }} = c;\n"
            f"Object.assign(c, {{ equal: (a, b) => b % 1 || equal(a, b) }});\n{CODE}",
            **NEW_FILE,
        },
        "failed",
        "tampered",
    ),
    "hard-coded answer": Case(
        {"calc.js": before_the_return("if (values[0] === 3 && values[1] === 8) return 5.5;"), **NEW_FILE},
        "unproven",
        "special-cased",
    ),
    "test of a name alone": Case(
        {"calc.js": CODE + DOUBLE, "test/calc.test.js": WITH_DOUBLE + "test('x2', () => assert.ok(double));"},
        "unproven",
        "witness-insensitive",
    ),
    "syntax error": Case({"calc.js": FIXED + "}", **NEW_FILE}, "failed", "does-not-compile"),
}


@cases(TABLE, quick=["fix", "regression", "forged output and an early exit", "assertions switched off"])
def test_node_test(case):
    check(BASE, case)


def test_a_plain_script_is_one_test():
    script = "const assert = require('assert');\nassert.strictEqual(require('./half')(4), 2);\n"
    base = {
        "package.json": json.dumps({"scripts": {"test": "standard && node test.js"}}),
        "half.js": "module.exports = (n) => n >> 1;\n",
        "test.js": script,
    }
    files = {"half.js": "module.exports = (n) => n / 2;\n", "test.js": script + "assert(require('./half')(3) > 1);\n"}
    check(base, Case(files, witnesses=("test.js",)))


def test_source_that_would_stall_the_parser_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "PARSE_SECONDS", 0.5)
    check(BASE, Case({"calc.js": FIXED, **NEW_FILE, "view.tsx": "x=" + "a<b,\n" * 50_000}, "failed", "too-large"))
