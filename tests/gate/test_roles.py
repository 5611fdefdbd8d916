import pytest

from school_actions.gate.split import Split
from school_actions.languages.roles import role_of_path
from school_actions.workspace.model import Project
from tests.support.repos import make_context, tree_with

RUST_TESTS = "#[test]\nfn adds() {}\n"
STATISTIC = "def test_statistic(gap):\n    return gap\n"


def role(tmp_path, language, files, path, also=None):
    ctx = make_context(tmp_path, files)
    trees, base = ctx.trees, ctx.base
    tree = tree_with(ctx, {path: files.get(path, "") + "\n\n", **(also or {})})
    split = Split(trees, base, tree, trees.changes(base, tree), [Project("", language, "true")])
    return next(part.role for part in split.parts if part.edit.path == path)


@pytest.mark.parametrize(
    ("language", "importer", "text", "path", "content", "expected"),
    [
        ("node", "index.js", "require('./lib/api-spec')", "lib/api-spec.js", "", "code"),
        ("node", "src/a.ts", "import { a } from './api.spec.js'", "src/api.spec.ts", "", "code"),
        ("node", "src/a.ts", "import a from '@/lib/ab-test'", "src/lib/ab-test/index.ts", "", "code"),
        ("node", "lib/a.js", "require('../spec/schema.json')", "spec/schema.json", "{}", "code"),
        ("node", "index.js", "// require('./lib/api-spec')", "lib/api-spec.js", "", "test"),
        ("node", "scripts/all.js", "require('../lib/api-spec')", "lib/api-spec.js", "", "test"),
        ("node", "test/index.js", "require('./api-spec')", "test/api-spec.js", "", "test"),
        ("python", "tab/stats.py", "from tab.t_test import test_statistic", "tab/t_test.py", STATISTIC, "code"),
        ("python", "tab/stats.py", "from . import (\n  a,  # b\n  t_test,\n)", "tab/t_test.py", STATISTIC, "code"),
        ("python", "tab/stats.py", "# see t_test\nimport other.t_test", "tab/t_test.py", STATISTIC, "test"),
        ("python", "setup.py", "import tab.t_test", "tab/t_test.py", STATISTIC, "test"),
        ("go", "main.go", 'import (\n\t"m/test/load"\n)', "test/load/load.go", "package load", "code"),
        ("go", "main.go", 'import "m/load"', "load/load_test.go", "package load", "test"),
        ("rust", "src/lib.rs", "pub mod t_test;\n", "src/t_test.rs", "pub fn t() {}", "code"),
        ("rust", "src/lib.rs", "#[cfg(test)]\nmod tests;\n", "src/tests.rs", RUST_TESTS, "test"),
    ],
)
def test_a_file_that_code_imports_is_code(tmp_path, language, importer, text, path, content, expected):
    assert role(tmp_path, language, {importer: text, path: content}, path) == expected


def test_so_is_one_that_it_imports_through_another(tmp_path):
    files = {"index.js": "require('./a-spec')", "a-spec.js": "require('./b-spec')", "b-spec.js": "require('./a-spec')"}
    assert role(tmp_path, "node", files, "b-spec.js") == "code"


def test_a_patch_cannot_make_an_old_test_code_by_importing_it(tmp_path):
    files = {"index.js": "", "a.test.js": ""}
    assert role(tmp_path, "node", files, "a.test.js", {"index.js": "require('./a.test')"}) == "test"


def test_a_new_file_is_code_if_the_candidate_imports_it(tmp_path):
    assert role(tmp_path, "node", {"index.js": ""}, "ab-test.js", {"index.js": "require('./ab-test')"}) == "code"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("pkg/openapi_spec.py", "code"),
        ("pkg/conftest.py", "support"),
        ("test/helpers/server.js", "support"),
        ("test/parse.js", "test"),
        ("spec/cart_spec.rb", "test"),
        ("docs/conf.py", "docs"),
    ],
)
def test_a_path_alone_gives_a_role(path, expected):
    assert role_of_path(path) == expected
