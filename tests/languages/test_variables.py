"""The gate sets no variable by which a test would behave otherwise than in a checkout."""

from school_actions.project.environment import prepare
from school_actions.project.run import run_tests
from tests.support.repos import make_context

TEST = """require('node:test')('plain', () => {
  require('assert').deepEqual(['CI', 'NO_COLOR', 'FORCE_COLOR', 'NODE_ENV'].filter((name) => name in process.env), []);
});
"""


def test_node_tests_see_neither_ci_nor_a_colour_switch(tmp_path):
    ctx = make_context(tmp_path, {"package.json": '{"scripts": {"test": "node --test"}}', "test/a.test.js": TEST})
    environment = prepare(ctx)
    run = run_tests(environment, environment.projects[0], ctx.base)
    assert [result.status for result in run.results.values()] == ["passed"], run.output
