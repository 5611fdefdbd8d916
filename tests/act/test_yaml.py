"""What act ignores or accepts without a word, asserted on the YAML itself; and the linters."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from school_actions.runtime.packing import PREFIX
from tests.support.act import toolkit
from tests.support.act.toolkit import ROOT, action_files, workflow_files
from tests.support.repos import git

MODEL_KEYS = {"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "SCHOOL_KEYS"}
FETCHING = {"SCHOOL_FETCH_TOKEN", "SCHOOL_SUBMODULE_TOKEN"}
WRITES = dict.fromkeys(("actions", "contents", "issues", "pull-requests", "statuses"), "write")
each_workflow = pytest.mark.parametrize("path", workflow_files(), ids=lambda path: str(path.relative_to(ROOT)))


def load(path):
    data = yaml.safe_load((ROOT / path).read_text())
    return data | {"on": data.get(True)}  # YAML 1.1 reads `on` as true


LOOP = load(".github/workflows/school-loop.yml")["jobs"]


def all_steps():
    yield from ((path, step) for path in action_files() for step in load(path)["runs"]["steps"])
    jobs = ((path, job) for path in workflow_files() for job in load(path)["jobs"].values())
    yield from ((path, step) for path, job in jobs for step in job.get("steps", ()))


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_jobs_that_run_untrusted_code_can_only_read():
    assert {name: job["permissions"] for name, job in LOOP.items()} == {
        "keys": {},
        "admit": {scope: level for scope, level in WRITES.items() if scope != "statuses"},
        **{name: {"contents": "read"} for name in ("attempt", "verify", "review")},
        "record": WRITES,
    }


def test_each_job_is_handed_only_its_own_secrets():
    handed = {name: set(re.findall(r"secrets\.(\w+)", str(job))) for name, job in LOOP.items()}
    assert handed == {
        "keys": {"ANTHROPIC_API_KEY", "OPENAI_API_KEY"},  # it runs nothing, and has no permission
        "admit": {"SCHOOL_PROVIDERS"},  # which is only whether a key exists
        "attempt": MODEL_KEYS | FETCHING,
        "verify": FETCHING,
        "review": MODEL_KEYS | FETCHING,
        "record": {"SCHOOL_APP_PRIVATE_KEY", "SCHOOL_WEBHOOK_URL", "AGENTMAIL_API_KEY"},
    }


def test_the_jobs_that_write_run_no_stage_that_runs_the_repositorys_code():
    for name in ("admit", "record"):
        ours = set(re.findall(r"school-core/loop(\S*)@", str(LOOP[name])))
        harmless = ("checkout", "admit", "pack", "unpack", "checkpoint", "publish", "board")
        assert ours <= {f"/actions/{each}" for each in harmless}


def test_only_a_job_that_sees_no_patch_writes_the_cache_and_none_that_can_write_restores_it():
    assert [path.parent.name for path, step in all_steps() if "cache/save" in step.get("uses", "")] == ["environment"]
    jobs = [job for path in workflow_files() for job in load(path)["jobs"].values()]
    (builder,) = (job for job in jobs if "actions/environment@" in str(job))
    assert (builder["permissions"], "secrets" in str(builder)) == ({"contents": "read"}, False)
    restoring = [job for job in jobs if "'cache': 'true'" in str(job)]
    assert [job["permissions"] for job in restoring] == [{"contents": "read"}] * 3


def test_only_a_run_that_holds_the_claim_enters_the_tasks_group():
    groups = {name: job["concurrency"] for name, job in LOOP.items() if "concurrency" in job}
    group = {"group": "school-task-${{ needs.admit.outputs.task }}", "cancel-in-progress": False}
    assert groups == {"attempt": group, "review": group}
    for path in (".github/workflows/school-loop.yml", "config/workflows/school.yml"):
        assert "concurrency" not in load(path)
    assert load(".github/workflows/school-cycle.yml")["jobs"]["cycle"]["concurrency"]["group"] == "school-cycle"


def test_the_record_is_made_whatever_happened():
    assert LOOP["record"]["needs"] == ["admit", "attempt", "verify", "review"]
    assert all(each["if"].startswith("always()") for each in (LOOP["record"], *LOOP["record"]["steps"][1:]))


@each_workflow
def test_every_job_has_its_own_permissions_and_a_time_limit(path):
    workflow = load(path)
    assert workflow["permissions"] == {}
    for job in workflow["jobs"].values():
        assert "permissions" in job
        assert "uses" in job or 0 < job["timeout-minutes"] <= 360


@each_workflow
def test_a_caller_grants_and_passes_what_the_called_workflow_needs(path):
    for job in (job for job in load(path)["jobs"].values() if "uses" in job):
        called = load(re.sub(r"^school-core/loop/|@.*", "", job["uses"]))
        declared = called["on"]["workflow_call"] or {}
        assert set(job.get("with", ())) <= set(declared.get("inputs", ()))
        assert set(job.get("secrets", ())) <= set(declared.get("secrets", ()))
        for inner in called["jobs"].values():
            for scope, level in inner["permissions"].items():
                assert job["permissions"].get(scope) in (level, "write")


def test_every_step_passes_only_inputs_that_its_action_declares():
    for path, step in ((path, step) for path, step in all_steps() if "uses" in step):
        name = step["uses"].split("@")[0]
        ours = name.startswith("school-core/loop")
        folder = (
            ROOT / name.removeprefix("school-core/loop").lstrip("/")
            if ours
            else toolkit.STAND_INS / name.partition("/")[2]
        )
        assert set(step.get("with", ())) <= set(load(folder / "action.yml").get("inputs", ())), (path, name)
        assert ours or re.search(r"@[0-9a-f]{40}$", step["uses"]), (path, name)


def test_no_expression_is_pasted_into_a_script_and_no_checkout_keeps_its_token():
    for path, step in all_steps():
        assert "${{" not in step.get("run", ""), path
        if step.get("uses", "").startswith("actions/checkout@"):
            assert step["with"]["persist-credentials"] is False, path


@pytest.mark.parametrize("path", action_files(), ids=lambda path: str(path.relative_to(ROOT)))
def test_an_action_has_only_what_the_real_runner_allows_in_a_composite(path):
    """The runner refuses to load an action for any of these, and act runs it."""
    action = load(path)
    keys = {"name", "id", "if", "env", "continue-on-error"}
    for step in action["runs"]["steps"]:
        own = {"run", "shell", "working-directory"} if "run" in step else {"uses", "with"}
        assert set(step) <= keys | own and ("uses" in step or "shell" in step)
        assert "${{" not in step.get("uses", "") + step.get("id", "")
    described = [action, *action.get("inputs", {}).values(), *action.get("outputs", {}).values()]
    assert not [each for each in described if "${{" in each["description"]]
    expressions = re.findall(r"\$\{\{(.*?)\}\}", path.read_text(), re.DOTALL)
    expressions += [step.get("if", "") for step in action["runs"]["steps"]]
    assert not [each for each in expressions if re.search(r"(?<![\w.-])(secrets|vars|needs|jobs)\b", each)]
    defaults = [str(each.get("default", "")) for each in action.get("inputs", {}).values()]
    assert not [each for each in defaults if re.search(r"\$\{\{.*\b(inputs|steps|env)\.", each)]


def test_the_source_reads_no_variable_that_only_act_sets():
    assert not [path for path in ROOT.glob("school_actions/**/*.py") if re.search(r"\bINPUT_[A-Z{]", path.read_text())]


def test_unpack_downloads_what_pack_uploads():
    assert [
        step["with"]["pattern"] for step in load("actions/unpack/action.yml")["runs"]["steps"] if "uses" in step
    ] == [f"{PREFIX}-*"]


def test_actionlint(tmp_path):
    """On a copy where our own refs are local, since only then does it check their inputs and outputs."""
    copy = toolkit.copy_to(tmp_path / "copy")
    git(copy, "init", "-q")
    for path in workflow_files(copy):
        path.write_text(re.sub(r"uses: school-core/loop/?(\S*)@v1", r"uses: ./\1", path.read_text()))
    run("actionlint", *workflow_files(copy), cwd=copy)


def test_zizmor():
    zizmor = Path(sys.executable).with_name("zizmor")
    run(zizmor, "--offline", "--quiet", "--config=zizmor.yml", *action_files(), *workflow_files())


def test_shellcheck():
    run("shellcheck", ".ci/run", *ROOT.glob("scripts/*.sh"), *ROOT.glob("actions/*/*.sh"))
