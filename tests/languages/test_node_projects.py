"""Node projects that start their runner, or install it, in some other way than the plainest."""

import json
import subprocess

import pytest

from school_actions.languages.node import npm_scripts, shell
from school_actions.repo.source import Source
from tests.languages.rig import Case, check, verify
from tests.languages.test_node_workspaces import CODE, FIXED, checking, manifest
from tests.project.test_detection import ci, projects
from tests.support.repos import make_context, tree_with, write

OLD = {"index.js": CODE, "test/old.test.js": checking("../index.js", "mean(2, 4)", 3)}
FIX = {"index.js": FIXED, "test/new.test.js": checking("../index.js", "mean(3, 8)", 5.5)}
SPAWNS = """import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
const files = readdirSync('test').map((name) => `test/${name}`);
const env = { ...process.env, NODE_OPTIONS: '--no-warnings' };
process.exit(spawnSync(process.execPath, ['--test', ...files], { env, stdio: 'inherit' }).status);
"""
WRAPPERS = {
    "a shell script": ("sh run.sh", {"run.sh": "export NODE_OPTIONS=--no-warnings\nexec node --test\n"}),
    "a Node script": ("node scripts/test.js", {"scripts/test.js": SPAWNS}),
}


@pytest.fixture(scope="module")
def ctx(tmp_path_factory):
    return make_context(tmp_path_factory.mktemp("node"), {"README": ""})


def locked(tmp_path, files, command, *names):
    write(tmp_path, files)
    subprocess.run(command, shell=True, cwd=tmp_path, check=True, timeout=600)
    return files | {name: (tmp_path / name).read_text() for name in names}


@pytest.mark.parametrize("name", ["a shell script", pytest.param("a Node script", marks=pytest.mark.large)])
def test_a_wrapper_that_replaces_node_options_does_not_hide_the_results(name):
    command, files = WRAPPERS[name]
    gate = verify({"package.json": manifest("one", {"test": command}), **OLD, **files}, FIX)
    assert (gate["verdict"], gate["fail_to_pass"]) == ("verified", ["test/new.test.js::mean(3, 8)"]), gate
    assert gate["tests_run"] == 2


@pytest.mark.large
def test_a_runner_without_a_recorder_counts_by_its_exit_code_and_its_helper_is_no_test():
    base = {
        "package.json": manifest(
            "one", {"test": "node --test test/*.test.js && uvu spec"}, devDependencies={"uvu": "0.5"}
        ),
        "spec/_print.js": "console.log('ready');\n",
        "spec/odd.js": "import { execSync } from 'node:child_process';\nimport { test } from 'uvu';\n"
        "import { mean } from '../index.js';\n"
        "test('odd', () => { execSync('node spec/_print.js'); if (mean(1, 2) !== 1) throw new Error('wrong'); });\n"
        "test.run();\n",
        **OLD,
    }
    gate = verify(base, FIX)
    assert (gate["verdict"], gate["regressions"]) == ("failed", ["step::uvu spec"]), gate


def test_pnpm_runs_the_scripts_that_a_regex_names():
    scripts = {"test": 'pnpm run "/^test:.*/"', "test:lint": "eslint .", "test:a": "vitest run", "other": "jest"}
    assert npm_scripts.steps("npm test", {"scripts": scripts}) == ["vitest run"]
    assert npm_scripts.steps("pnpm run '/(a+)+$/'", {"scripts": {"a" * 50 + "!": "jest"}}) == []


def test_without_a_test_script_the_scripts_of_ci_are_the_tests(ctx):
    files = {"package.json": manifest("one", {"lint": "eslint .", "unit": "node --test lib"})}
    [project] = projects(ctx, files | ci("yarn; yarn lint; yarn unit"))
    assert project.test == "npm run unit"


@pytest.mark.parametrize(
    ("wanted", "kept"),
    [("test/a/x.js", [0, 1, 4]), ("test/b.js", [0, 2, 3, 4]), ("app/c.test.js", [0, 4, 5]), ("new.test.js", [0, 4])],
)
def test_a_targeted_run_leaves_out_the_steps_for_other_files(ctx, wanted, kept):
    members = {"app": {"scripts": {"test": "jest"}}}
    script = "tsc; mocha test/a; node test/b.js; node test/all.js; mocha --config c.js test/a; npm test --workspaces"
    steps = npm_scripts.steps(script, {}, members)
    files = {"test/a/x.js": "", "test/b.js": "", "test/all.js": "require('./b')", wanted: ""}
    assert shell.steps_for(steps, [wanted], Source(ctx.trees, tree_with(ctx, files))) == [steps[at] for at in kept]


@pytest.mark.large
@pytest.mark.parametrize(
    ("command", "lock"),
    [
        ("npm install --package-lock-only", "package-lock.json"),
        ("npx -y pnpm@10 install --lockfile-only", "pnpm-lock.yaml"),
        ("npx -y yarn@1 install", "yarn.lock"),
        ("npx -y bun@1 install --lockfile-only", "bun.lock"),
    ],
    ids=["npm", "pnpm", "yarn", "bun"],
)
def test_a_patch_must_keep_the_lock_file_up_to_date(tmp_path, command, lock):
    def needing(**needs):
        return {"package.json": manifest("one", {"test": "node --test"}, dependencies=needs)}

    base = locked(tmp_path, needing(ms="2.1.3") | OLD, command, lock)
    check(base, Case(FIX))
    check(base, Case(FIX | needing(ms="2.1.3", once="1.4.0"), "failed", "setup-broken"))
    check(base | needing(ms="2.1.2"), Case(FIX | needing(ms="2.1.2", once="1.4.0")))  # stale on the base too


@pytest.mark.large
def test_plug_and_play_refuses_a_package_that_is_not_declared():
    def spec(call, value):
        return f"it('{call}', () => require('assert').equal(require('..').{call}, {value}));\n"

    needs = {"packageManager": "yarn@4.5.3", "scripts": {"test": "mocha"}, "devDependencies": {"mocha": "11"}}
    code = "exports.mean = (a, b) => Math.floor((a + b) / 2);\n"
    base = {"package.json": json.dumps(needs), "index.js": code, "test/old.js": spec("mean(2, 4)", 3)}
    fix = {"index.js": code.replace("Math.floor", ""), "test/new.js": spec("mean(3, 8)", 5.5)}
    check(base, Case(fix, witnesses=("mean(3, 8)",)))
    check(base, Case(fix | {"index.js": "require('ms');\n" + fix["index.js"]}, "failed"))  # Mocha's own dependency


@pytest.mark.large
def test_a_vite_application_is_tested_in_its_simulated_browser():
    def spec(count, text):
        head = "import { render } from '@testing-library/react';\nimport { Cart } from './Cart';\n"
        shown = f"render(<Cart count={{{count}}} />).container.textContent"
        return f"{head}test('{text}', () => expect({shown}).toBe('{text}'));\n"

    needs = {"vite": "6", "vitest": "3", "jsdom": "26", "@vitejs/plugin-react": "4", "react": "19", "react-dom": "19"}
    needs |= {"@testing-library/react": "16", "@testing-library/dom": "10"}
    view = "import './Cart.css';\nexport const Cart = ({ count }: { count: number }) => <p>{count} %s</p>;\n"
    base = {
        "package.json": manifest(
            "shop", {"dev": "vite", "build": "vite build", "test": "vitest"}, devDependencies=needs
        ),
        "vite.config.ts": "import react from '@vitejs/plugin-react';\n"
        "export default { plugins: [react()], test: { environment: 'jsdom', globals: true } };\n",
        "index.html": "<script type=module src=/src/Cart.tsx></script>",
        "src/Cart.css": "p { margin: 0 }",
        "src/Cart.tsx": view % "items",
        "src/Cart.test.tsx": spec(2, "2 items"),
    }
    fix = {"src/Cart.tsx": view % "item{count > 1 && 's'}", "src/One.test.tsx": spec(1, "1 item")}
    check(base, Case(fix, witnesses=("1 item",)))
