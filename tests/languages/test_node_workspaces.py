"""Workspaces, builds, pnpm and Yarn."""

import json

import pytest

from school_actions.languages.node import npm_scripts, npm_workspaces
from tests.languages.rig import Case, check

CODE = "export function mean(a, b) {\n  return Math.floor((a + b) / 2);\n}\n"
FIXED = CODE.replace("Math.floor", "")
COPIES = "mkdir -p dist && cp src/index.js dist/"


def manifest(name, scripts, **more):
    return json.dumps({"name": name, "version": "1.0.0", "type": "module", "scripts": scripts, **more})


def checking(origin, call, value):
    head = f"import assert from 'node:assert';\nimport test from 'node:test';\nimport {{ mean }} from '{origin}';\n"
    return f"{head}test('{call}', () => assert.equal({call}, {value}));\n"


def workspace(test, *, link="1.0.0", core=None, **root):
    """`app` sorts first, and sees `core` only through its build."""
    return {
        "package.json": manifest("all", {"test": test}, private=True, workspaces=["packages/*"], **root),
        "packages/core/package.json": manifest("core", {"build": COPIES, **(core or {})}, main="dist/index.js"),
        "packages/core/src/index.js": CODE,
        "packages/app/package.json": manifest("app", {"test": "node --test"}, dependencies={"core": link}),
        "packages/app/old.test.js": checking("core", "mean(2, 4)", 3),
    }


FIX = {"packages/core/src/index.js": FIXED, "packages/app/new.test.js": checking("core", "mean(3, 8)", 5.5)}


@pytest.mark.parametrize(
    ("step", "called"),
    [
        ("npm test --workspaces --if-present", "test: apps/web lib"),
        ("npm -ws run test:unit", "test:unit: apps/web lib"),
        ("pnpm -r --parallel run test", "test: apps/web lib"),
        ("yarn workspaces run test", "test: apps/web lib"),
        ("yarn workspaces foreach -Apt run build", "build: apps/web lib"),
        ("npx lerna run test --stream", "test: apps/web lib"),
        ("pnpm --filter './apps/*' test", "test: apps/web"),
        ("turbo run test --filter=@my/*", "test: apps/web"),
        ("npm test -w apps -w lib", "test: apps/web lib"),
        ("yarn workspace lib test", "test: lib"),
        ("npm test", None),
        ("pnpm -r --filter lib... --filter lib test", None),
        ("npm test --workspaces -- --grep fast", None),
    ],
)
def test_a_command_for_packages_is_expanded_only_if_it_is_understood(step, called):
    found = npm_workspaces.call_in(step, {"apps/web": {"name": "@my/web"}, "lib": {"name": "lib"}})
    assert (found and f"{found[0]}: {' '.join(found[1])}") == called


@pytest.mark.large
def test_the_planted_failure_does_not_keep_a_later_runner_from_starting():
    base = {
        "package.json": manifest("one", {"test": "sh -c 'node --test a.test.js && node --test b.test.js'"}),
        "index.js": CODE,
        "a.test.js": checking("./index.js", "mean(2, 4)", 3),
        "b.test.js": checking("./index.js", "mean(1, 2)", 1),
    }
    check(base, Case({"index.js": FIXED}, "failed", "regression"))


@pytest.mark.large
def test_a_package_is_tested_without_its_linter():
    members = {"a": {"scripts": {"test": "yarn eslint . && tsc && jest"}}, "b": {}}
    steps = npm_scripts.steps("npm test", {"scripts": {"test": "pnpm -r test && pnpm -r lint"}}, members)
    assert list(map(npm_scripts.is_tsc, steps)) == [True, False]
    assert list(map(npm_scripts.runs_tests, steps)) == [False, True]


@pytest.mark.large
def test_a_package_that_another_depends_on_is_built_first():
    check(workspace("npm test --workspaces"), Case(FIX, witnesses=("mean(3, 8)",)))


@pytest.mark.large
def test_a_build_that_the_tests_import_is_made():
    base = {
        "package.json": manifest("one", {"build": COPIES, "test": "node --test"}, exports={".": "./dist/index.js"}),
        "src/index.js": CODE,
        "test/old.js": checking("../dist/index.js", "mean(2, 4)", 3),
    }
    check(base, Case({"src/index.js": FIXED, "test/new.js": checking("one", "mean(3, 8)", 5.5)}))


# Commands that the gate does not expand, so that the manager itself runs the tests.
MANAGED = {
    "pnpm, with a script that needs git": workspace(
        "pnpm --filter app... test", link="workspace:*", core={"prepare": "git config core.hooksPath .hooks"}
    )
    | {"pnpm-workspace.yaml": "packages: [packages/*]\n"},
    "yarn classic": workspace("yarn --cwd packages/app test", packageManager="yarn@1.22.22"),
    "yarn berry": workspace("yarn --cwd packages/app test", link="workspace:^", packageManager="yarn@4.5.3"),
}


@pytest.mark.large
@pytest.mark.parametrize("name", MANAGED)
def test_the_package_manager_is_there_for_the_tests(name):
    check(MANAGED[name], Case(FIX, witnesses=("mean(3, 8)",)))


@pytest.mark.large
def test_a_type_error_in_a_package_fails_the_patch():
    base = workspace("npm test --workspaces", core={"build": "tsc"}, devDependencies={"typescript": "5.6"})
    settings = {"compilerOptions": {"module": "nodenext", "outDir": "dist", "checkJs": True}, "include": ["src"]}
    base["packages/core/tsconfig.json"] = json.dumps(settings)
    check(base, Case(FIX))
    check(base, Case({**FIX, "packages/core/src/index.js": f"{FIXED}mean(1, 2, 3);\n"}, "failed", "does-not-compile"))


@pytest.mark.large
def test_a_package_that_the_patch_adds_is_built():
    files = {
        "packages/exact/package.json": manifest("exact", {"build": COPIES}, main="dist/index.js"),
        "packages/exact/src/index.js": FIXED,
        "packages/app/package.json": manifest("app", {"test": "node --test"}, dependencies={"core": "*", "exact": "*"}),
        "packages/app/new.test.js": checking("exact", "mean(3, 8)", 5.5),
    }
    check(workspace("npm test --workspaces"), Case(files))


def typed(call, value):
    return f"// @ts-nocheck\n{checking('./index.js', call, value)}"


@pytest.mark.large
@pytest.mark.parametrize("emits", [True, False])
def test_a_new_signature_fails_unless_the_tests_follow_it_and_then_a_person_judges(emits):
    code = "export function mean(a: number, b: number) {\n  return Math.floor((a + b) / 2);\n}\n"
    options = {"module": "nodenext", "outDir": "dist", "noEmitOnError": not emits}
    call = "import { mean } from './index.js';\nif (mean(2, 4%s) !== 3) throw new Error('wrong');\n"
    base = {
        "package.json": manifest("one", {"test": "tsc && node --test dist/"}, devDependencies={"typescript": "5.6"}),
        "tsconfig.json": json.dumps({"compilerOptions": options, "include": ["src"]}),
        "src/index.ts": code,
        "src/edited.test.ts": call % "",
        "src/untouched.test.ts": typed("mean(4, 6)", 5),
    }
    fixed = code.replace("Math.floor", "").replace("b: number", "b: number, unit: string")
    change = {"src/index.ts": fixed, "src/new.test.ts": typed("mean(3, 8)", 5.5)}
    check(base, Case(change, "failed", "does-not-compile"))
    followed = {**change, "src/edited.test.ts": call % ", 'm'"}
    check(base, Case(followed, "unproven", "old-test-changed"))
