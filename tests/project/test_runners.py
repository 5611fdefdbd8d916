"""What the runners read on the host after untrusted code has run."""

from school_actions.project.environment import prepare
from school_actions.project.runners.run import run_tests
from school_actions.project.trees import SYMLINK, Entry
from tests.support.repos import make_site, tree_with, write


def test_a_result_with_an_impossible_number_is_tampering(tmp_path):
    result = '"test": "t", "status": "passed", "path": null, "message": "", "seconds": 0, "line": 1e999'
    files = {"check": f'#!/bin/sh\necho \'{{"event": "result", {result}}}\' > /opt/out/journal\n'}
    site = make_site(tmp_path, files, {"verify": {"test": "./check"}})
    environment = prepare(site)
    assert "edited" in run_tests(environment, environment.projects[0], site.base).tampered


def test_no_report_is_looked_for_behind_a_link(tmp_path):
    write(tmp_path, {"outside/out.xml": "<testsuite/>"})
    site = make_site(tmp_path, {"app/x": ""}, {"verify": {"projects": {"app": {"test": "true", "junit": "out.xml"}}}})
    target = site.trees.entries(tree_with(site, {"link": str(tmp_path / "outside")}))["link"].oid
    tree = site.trees.compose(site.base, {"app/x": None, "app": Entry(SYMLINK, target)})
    environment = prepare(site)
    assert "wrote no report" in run_tests(environment, environment.projects[0], tree).problem
