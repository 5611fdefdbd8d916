"""What is read of a project's workflows and Makefile."""

import pytest

from school_actions.languages import ci
from school_actions.repo.source import Source
from tests.support.repos import make_context, tree_with


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    ctx = make_context(tmp_path_factory.mktemp("ci"), {"README": ""})

    def jobs(text, files=None, folder="", on="[push]"):
        tree = tree_with(ctx, {".github/workflows/ci.yml": f"on: {on}\njobs:\n{text}", **(files or {})})
        return ci.jobs(Source(ctx.trees, tree, folder))

    return jobs


def lines(jobs):
    return [[" ".join(command.words) for command in job] for job in jobs]


def test_only_jobs_that_test_a_change_on_linux_count_and_the_main_one_is_first(read):
    jobs = """
  other: {steps: [{run: a}]}
  test: {steps: [{run: b}, {run: c, if: "matrix.python == '3.9'"}]}
  on-a-mac: {runs-on: macos-14, steps: [{run: d}]}
  test-minimum: {steps: [{run: e}]}
"""
    assert lines(read(jobs)) == [["b"], ["a"]]
    assert read(jobs, on="{schedule: []}") == []


def test_make_scripts_and_composite_actions_are_followed(read):
    files = {
        "Makefile": "RUN = uv run\r\ntest: deps\r\n\t@$(RUN) pytest \\\r\n\t  -q > log\r\ndeps: test\r\n\t./go\r\n",
        "go": "#!/bin/sh\n${PREFIX}pip install -e '.[a b]' && ./missing\n",
        ".github/actions/up/action.yml": "runs: {steps: [{run: 'npm ci'}]}",
    }
    found = read("  test: {steps: [{uses: ./.github/actions/up}, {run: make test}]}", files)
    assert lines(found) == [["npm ci", "pip install -e .[a b]", "./missing", "uv run pytest -q"]]


def test_a_command_has_its_variables_and_its_folder(read):
    jobs = """
  test:
    env: {A: 1}
    steps:
      - {run: 'export B=2; C=3 x ${{ matrix.y }}', working-directory: ./api}
      - run: cd web && y
"""
    [[command]] = read(jobs, {"api/a": ""}, "api")
    assert (command.words, command.env) == (["x", ci.UNKNOWN], {"A": "1", "B": "2", "C": "3"})
    assert lines(read(jobs, {"web/a": ""}, "web")) == [["y"]]


@pytest.mark.parametrize("jobs", ["  - [", "  a: 3", '  a: {steps: [3, {run: [1]}, {run: "x \'"}], env: 1}'])
def test_a_malformed_workflow_says_nothing(read, jobs):
    assert read(jobs) == []


def test_scripts_that_multiply_are_not_followed_for_ever(read):
    [job] = read("  test: {steps: [{run: ./a.sh}]}", {"a.sh": "./a.sh\n" * 100})
    assert len(job) < 400
