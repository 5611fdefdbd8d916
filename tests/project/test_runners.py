"""What the runners read on the host after untrusted code has run."""

from school_actions.project.environment import prepare
from school_actions.project.run import run_tests
from school_actions.repo.trees import SYMLINK, Entry
from tests.support.repos import make_context, tree_with, write


def test_a_result_with_an_impossible_number_is_tampering(tmp_path):
    result = '"test": "t", "status": "passed", "path": null, "message": "", "seconds": 0, "line": 1e999'
    files = {"check": f'#!/bin/sh\necho \'{{"event": "result", {result}}}\' > /opt/out/journal\n'}
    ctx = make_context(tmp_path, files, {"verify": {"test": "./check"}})
    environment = prepare(ctx)
    assert "edited" in run_tests(environment, environment.projects[0], ctx.base).tampered


def test_no_report_is_looked_for_behind_a_link(tmp_path):
    write(tmp_path, {"outside/out.xml": "<testsuite/>"})
    ctx = make_context(tmp_path, {"app/x": ""}, {"verify": {"projects": {"app": {"test": "true", "junit": "out.xml"}}}})
    target = ctx.trees.entries(tree_with(ctx, {"link": str(tmp_path / "outside")}))["link"].oid
    tree = ctx.trees.compose(ctx.base, {"app/x": None, "app": Entry(SYMLINK, target)})
    environment = prepare(ctx)
    assert "wrote no report" in run_tests(environment, environment.projects[0], tree).problem
