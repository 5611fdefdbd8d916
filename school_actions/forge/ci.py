"""The repository's own CI, as far as the permission `actions` shows it: its workflows' jobs and their logs."""

import re
from dataclasses import dataclass, field

from school_actions.core import limits
from school_actions.core.records.followup import FailedCheck
from school_actions.core.text import clip, printable
from school_actions.forge.api import PAGE, Api
from school_actions.forge.shapes import Json

_RED = ("failure", "timed_out")
_RUNS, _JOBS = 3, 3  # that are looked into: a matrix fails for one cause many times over
_LOG_BYTES = 64 * limits.MIB
_EXCERPT = 12_000
_TIME = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")


@dataclass
class Failures:
    new: list[FailedCheck] = field(default_factory=list)  # green on the base branch
    unknown: list[FailedCheck] = field(default_factory=list)  # it never ran there


def failures(api: Api, head: str, base_branch: str) -> Failures:
    """The jobs that failed on the commit, leaving out those that fail on the base branch too."""
    newest: dict[tuple[int, str], Json] = {}
    for run in api.get(f"{api.repo}/actions/runs", head_sha=head, per_page=PAGE)["workflow_runs"]:
        if run["event"] in ("pull_request", "push") and not run["path"].startswith(".github/workflows/school"):
            newest.setdefault((run["workflow_id"], run["event"]), run)
    red = {run["workflow_id"]: run for run in newest.values() if run["conclusion"] in _RED}
    found = Failures()
    for run in list(red.values())[:_RUNS]:
        before = _on_base(api, run["workflow_id"], base_branch)
        for job in _jobs(api, run):
            if job["conclusion"] not in _RED or before.get(job["name"]) in _RED:
                continue
            step = next((step["name"] for step in job.get("steps") or () if step["conclusion"] in _RED), "")
            check = FailedCheck(job=job["id"], name=job["name"], step=step, url=job["html_url"] or "")
            (found.new if before.get(job["name"]) == "success" else found.unknown).append(check)
    return Failures(found.new[:_JOBS], found.unknown[:_JOBS])


def with_log(api: Api, check: FailedCheck) -> FailedCheck:
    """The check with the failing part of its log, which is empty if the log has expired."""
    log = api.download(f"{api.repo}/actions/jobs/{check.job}/logs", _LOG_BYTES)
    return check.but(log=failing_part(log.decode(errors="replace")))


def failing_part(log: str) -> str:
    """The step that failed, from its command to its last error, without times and colours."""
    text = _TIME.sub("", log.replace("\r\n", "\n"))
    error = text.find("##[error]")
    if error >= 0:
        following = text.find("\n##[group]Run ", error)
        last = text.rfind("##[error]", 0, following if following >= 0 else len(text))
        end = text.find("\n", last)
        text = text[max(0, text.rfind("##[group]Run ", 0, error)) : end if end >= 0 else len(text)]
    return clip(printable(re.sub(r"##\[(?:end)?group\]", "", text)).strip(), _EXCERPT)


def _on_base(api: Api, workflow: int, branch: str) -> dict[str, str]:
    """How each job of the workflow ended when it last ran to its end on the branch."""
    path = f"{api.repo}/actions/workflows/{workflow}/runs"
    for run in api.get(path, branch=branch, status="completed", per_page=30)["workflow_runs"]:
        # A fork's pull request may come from a branch of the same name.
        if not run["event"].startswith("pull_request") and run["conclusion"] in ("success", *_RED):
            return {job["name"]: job["conclusion"] for job in _jobs(api, run)}
    return {}


def _jobs(api: Api, run: Json) -> list[Json]:
    return list(api.pages(f"{api.repo}/actions/runs/{run['id']}/jobs", "jobs"))
