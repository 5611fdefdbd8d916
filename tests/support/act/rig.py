"""Running one workflow of the user's repository under act, and reading what happened."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from school_actions.host import places, process
from tests.support.act import toolkit
from tests.support.repos import git

WORKFLOWS = ".github/workflows"
APP = "school-app[bot]"  # who the token of `app-client-id` is
CALLERS = {f"{WORKFLOWS}/{path.name}": path.read_text() for path in (toolkit.ROOT / "config/workflows").glob("*.yml")}
ROOT_CALLER = {
    f"{WORKFLOWS}/school.yml": """\
on:
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
jobs:
  whole:
    runs-on: ubuntu-24.04
    permissions: {actions: write, contents: write, issues: write, pull-requests: write, statuses: write}
    steps:
      - uses: actions/checkout@v7
      - uses: school-core/loop@v1
        with:
          keys: ${{ secrets.SCHOOL_KEYS }}
"""
}
# Read by every bash step. Logs hide secrets, so this is how a test sees which job was given which.
_DUMP = 'env >>"$RIG_SEEN/$GITHUB_JOB"\n'


@dataclass
class Run:
    id: str
    code: int
    jobs: dict[str, str]  # the result of each job that got a runner; a caller's own job is left out
    outputs: dict[str, dict[str, str]]  # by job, the last value of each output of its steps
    log: str
    folder: Path

    @property
    def artifacts(self):
        return {path.name: path for path in sorted((self.folder / "artifacts").iterdir())}

    def jobs_given(self, secret):
        return {path.name for path in (self.folder / "seen").iterdir() if secret.encode() in path.read_bytes()}


class Rig:
    """`secrets` and `variables` are the repository's. `env` is added to every job's.

    `hosted` maps each OWNER/NAME@REF of a release to its files. This checkout is then not mapped at all.
    """

    def __init__(self, hub, folder, secrets=None, variables=None, env=None, hosted=None):
        self.hub, self.folder, self.hosted = hub, Path(folder), hosted
        self.secrets, self.variables, self.env = secrets or {}, variables or {}, env or {}
        self._followed = 0

    def run_dispatch(self, **options):
        """Run the oldest dispatch that has not been run, as GitHub would."""
        sent = self.hub.dispatches[self._followed]
        self._followed += 1
        event = self.hub.event(by="github-actions[bot]", inputs=sent["inputs"])
        return self.run("workflow_dispatch", event, workflow=sent["workflow"], run=str(sent["run"]), **options)

    def run(self, name, event, *, workflow="school.yml", run=None, attempt=1, token=True, app=None, after_upload=""):
        """`run` and `attempt` repeat an earlier run. Without `token` it is as a user runs act: on their own clone
        `app`, which act copies. `after_upload` is shell code that finds each new artifact in $ARTIFACT."""
        hub, run = self.hub, run or str(next(self.hub.ids))
        folder = self.folder / f"{run}.{attempt}.{next(hub.ids)}"
        for part in ("home", "seen", "artifacts"):
            (folder / part).mkdir(parents=True)
        (self.folder / "caches").mkdir(exist_ok=True)
        app = app or hub.clone(folder / "app")
        caller, base_token = (app / WORKFLOWS / workflow).read_text(), f"ghs_run.{run}.{attempt}" if token else ""
        jobs = self._make_tokens(caller, base_token)
        (folder / workflow).write_text(toolkit.with_job_tokens(caller))
        (folder / "event.json").write_text(json.dumps(event))
        (folder / "dump.sh").write_text(_DUMP)
        env = {
            **{key: value for key, value in hub.environ("none").items() if key != "GITHUB_TOKEN"},
            "GITHUB_GRAPHQL_URL": f"{hub.url}/api/graphql",
            "GITHUB_RUN_ID": run,
            "GITHUB_RUN_ATTEMPT": attempt,
            "GITHUB_WORKFLOW_REF": f"{hub.repository}/{WORKFLOWS}/{workflow}@refs/heads/{hub.default_branch}",
            "GIT_PAGER": "cat",
            "BASH_ENV": folder / "dump.sh",
            "RIG_SEEN": folder / "seen",
            "RIG_ARTIFACTS": folder / "artifacts",
            "RIG_CACHES": self.folder / "caches",
            "RIG_AFTER_UPLOAD": after_upload,
            "RIG_DEFAULT_BRANCH": hub.default_branch,
            **self.env,
        }
        argv = ["act", name, "-C", app, "-W", folder / workflow, "-e", folder / "event.json", "--json"]
        argv += ["--no-cache-server", "--container-daemon-socket=-", "--action-offline-mode"]
        argv += ["--actor", event["sender"]["login"], *(["--no-skip-checkout"] if token else [])]
        argv += [f"--platform={label}=-self-hosted" for label in ("ubuntu-24.04", "ubuntu-latest")]
        argv += [f"--local-repository={ref}={path}" for ref, path in _mappings(caller, self.hosted).items()]
        # An empty GITHUB_TOKEN also keeps act from asking `gh` for a real one.
        for flag, values in (
            ("env", env),
            ("secret", {**self.secrets, "GITHUB_TOKEN": base_token}),
            ("var", self.variables),
        ):
            argv += [f"--{flag}={key}={value}" for key, value in values.items()]
        own = {
            "HOME": str(folder / "home"),
            "ACT_DISABLE_VERSION_CHECK": "1",
            "SCHOOL_CACHE": str(places.cache(os.environ)),
        }
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
        hub.runs[f"{run}/{attempt}"] = "in_progress"
        try:
            done = process.run(list(map(str, argv)), env=inherited | own, seconds=500, cwd=folder, keep=1 << 26)
        finally:
            hub.runs[f"{run}/{attempt}"] = hub.runs[run] = "completed"
            places.remove(folder / "home")
        assert git(app, "status", "--porcelain") == ""
        return _read(run, done, jobs, folder)

    def _make_tokens(self, text, base):
        """Returns the jobs that have steps."""
        workflow, found = yaml.safe_load(text), []
        for name, job in workflow["jobs"].items():
            if called := re.fullmatch(r"[^/]+/[^/]+/(.+)@v1", job.get("uses", "")):
                found += self._make_tokens((toolkit.ROOT / called[1]).read_text(), base)
            else:
                found.append(name)
                self.hub.token(job.get("permissions", workflow.get("permissions", {})), value=f"{base}.{name}")
        self.hub.token(who=APP, value=f"ghs_app.{self.variables.get('SCHOOL_APP_CLIENT_ID')}")
        return found


def _mappings(caller, hosted=None):
    texts = [caller, *(path.read_text() for path in (*toolkit.action_files(), *toolkit.workflow_files()))]
    others = {ref for text in texts for ref in toolkit.used_in(text) if not re.match(r"school-core/loop\S*@v1$", ref)}
    others -= {ref for ref in others for name in hosted or () if ref.startswith(name.partition("@")[0])}
    mapped = {
        re.sub(r"^([^/]+/[^/@]+)[^@]*", r"\1", ref): toolkit.STAND_INS / re.split("[/@]", ref)[1] for ref in others
    }
    assert all(path.is_dir() for path in mapped.values()), f"An action has no stand-in, so act would fetch it: {mapped}"
    return (hosted or {"school-core/loop@v1": toolkit.prepared()}) | mapped


def _read(run, done, known, folder):
    jobs, outputs, log = {}, {}, []
    for line in done.output.splitlines():
        entry = json.loads(line) if line.startswith("{") else {"msg": line}
        job = entry.get("jobID", "")
        log.append(f"[{job}] {entry['msg'].rstrip()}")
        if job in known and entry.get("jobResult") not in (None, "skipped"):
            jobs[job] = entry["jobResult"]
        if entry.get("command") == "set-output":
            outputs.setdefault(job, {})[entry["name"]] = entry["arg"]
    assert done.ended == "exit", "\n".join(log)
    return Run(run, done.code, jobs, outputs, "\n".join(log), folder)
