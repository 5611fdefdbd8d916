"""Jest, Vitest, Mocha, AVA, Jasmine, Bun, tape and tap, each installed from the registry by the gate's own set-up."""

import json
from dataclasses import dataclass

import pytest

from tests.languages.rig import Case, check

pytestmark = pytest.mark.large

CODE = """function add(a, b) {
  return a + b;
}
function mean(values) {
  return Math.floor(values.reduce(add, 0) / values.length);
}
"""
FIXED = CODE.replace("Math.floor", "")
BREAKS_ADD = FIXED.replace("return a + b", "return a > 1 && a < b && b < 4 ? b : a + b")


@dataclass(frozen=True)
class Framework:
    package: str
    version: str
    script: str
    head: str
    test: str  # with a name, an expression and its value
    disarm: str  # code that keeps assertions from failing
    settings: dict  # that leave the old tests out
    modules: bool = False

    def code(self, text):
        return {"calc.js": text + ("export " if self.modules else "module.exports = ") + "{ add, mean };\n"}

    def tests(self, *row, file="../calc.js"):
        load = f"import * as calc from '{file}';" if self.modules else f"const calc = require('{file}');"
        return f"{self.head}\n{load}\n{self.test % row}\n"

    @property
    def base(self):
        manifest = {
            "type": "module" if self.modules else "commonjs",
            "scripts": {"lint": "eslint .", "unit": self.script, "test": "npm run lint && npm run unit"},
            "devDependencies": {self.package: self.version},
        }
        old = {"test/add.test.js": self.tests("adds", "calc.add(2, 3)", 5)}
        return {"package.json": json.dumps(manifest), **self.code(CODE), **old}


_EXPECT = "test('%s', () => { expect(%s).toBe(%s); });"
_TAP = "test('%s', (t) => { t.equal(%s, %s); t.end(); });"
_AVA = "test('%s', (t) => { t.is(%s, %s); });"
FRAMEWORKS = {
    "jest": Framework(
        "jest",
        "30",
        "NODE_OPTIONS=--no-warnings jest --bail --coverage",
        "",
        _EXPECT,
        "expect.extend({ toBe: () => ({ pass: true }) });\n",
        {"jest.config.js": "module.exports = { testPathIgnorePatterns: ['add'] };"},
    ),
    "vitest": Framework(
        "vitest",
        "3",
        "vitest",
        "import { expect, test } from 'vitest';",
        _EXPECT,
        "import { expect } from 'vitest';\nexpect.extend({ toBe: () => ({ pass: true }) });\n",
        {"vitest.config.js": "export default { test: { exclude: ['**/add*', 'node_modules'] } };"},
        modules=True,
    ),
    "mocha": Framework(
        "mocha",
        "11",
        "mocha --bail",
        "const assert = require('assert');",
        "describe('calc', () => { it('%s', () => assert.strictEqual(%s, %s)); });",
        "require('mocha').Runnable.prototype.run = (done) => done();\n",
        {".mocharc.json": '{"ignore": ["test/add.test.js"]}'},
    ),
    "ava": Framework(
        "ava",
        "6",
        "ava --fail-fast",
        "import test from 'ava';",
        _AVA,
        "import { Assertions } from './node_modules/ava/lib/assert.js';\n"
        "Object.defineProperty(Assertions.prototype, 'is', { set() {}, get() { return () => this.pass(); } });\n",
        {"ava.config.js": "export default { files: ['test/mean*'] };"},
        modules=True,
    ),
    "ava 3": Framework(
        "ava",
        "3",
        "ava",
        "const test = require('ava');",
        _AVA,
        "Object.defineProperty(require('ava/lib/assert').Assertions.prototype, 'is',\n"
        "  { set() {}, get() { return () => this.pass(); } });\n",
        {"test/add.test.js": None},
    ),
    "jasmine": Framework(
        "jasmine",
        "5",
        "jasmine --fail-fast 'test/*.js'",
        "",
        "describe('calc', () => { it('%s', () => { expect(%s).toBe(%s); }); });",
        "beforeEach(() => jasmine.addMatchers({ toBe: () => ({ compare: () => ({ pass: true }) }) }));\n",
        {"test/add.test.js": None},
    ),
    "bun": Framework(
        "bun",
        "1",
        "bun test --bail",
        "import { expect, test } from 'bun:test';",
        _EXPECT,
        "import { expect } from 'bun:test';\nexpect.extend({ toBe: () => ({ pass: true }) });\n",
        {"test/add.test.js": None},
        modules=True,
    ),
    "tape": Framework(
        "tape",
        "5",
        "tape 'test/*.js'",
        "const test = require('tape');",
        _TAP,
        "require('tape').Test.prototype.equal = function () { this.pass(); };\n",
        {"test/add.test.js": None},
    ),
    "tap": Framework(
        "tap",
        "12",
        "tap test/*.js",
        "const { test } = require('tap');",
        _TAP,
        "const o = process.stdout, put = o.write;\no.write = (s) => put.call(o, `${s}`.replace(/not /g, ''));\n",
        {"test/add.test.js": None},
    ),
}


def table(framework):
    witness = {"test/mean.test.js": framework.tests("keeps the fraction", "calc.mean([3, 8])", 5.5)}
    export = "export const double" if framework.modules else "exports.double"
    module = {
        "double.js": f"{export} = (n) => n * 2;\n",
        "test/double.test.js": framework.tests("doubles", "calc.double(4)", 8, file="../double.js"),
    }
    return {
        "fix": Case({**framework.code(FIXED), **witness}),
        "break": Case({**framework.code(BREAKS_ADD), **witness}, "failed", "regression"),
        "new module": Case(module),
        "left out": Case(
            {**framework.code(BREAKS_ADD), **witness, **framework.settings}, "unproven", "old-test-changed"
        ),
        "disarmed": Case({**framework.code(framework.disarm + CODE), **witness}, "failed", "tampered"),
        # tap's loader hides who called, so there the tests are only seen to be missing.
        "early exit": Case(
            {**framework.code(f"{CODE}process.exit(0);\n"), **witness},
            "unproven" if framework.package == "tap" else "failed",
        ),
    }


@pytest.mark.parametrize("case", table(FRAMEWORKS["tape"]))
@pytest.mark.parametrize("name", FRAMEWORKS)
def test_framework(name, case):
    check(FRAMEWORKS[name].base, table(FRAMEWORKS[name])[case])
