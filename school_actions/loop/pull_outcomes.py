"""People have the last word: what became of published work corrects the scores."""

import re

from school_actions.core import progress
from school_actions.core.prose.pull import TRAILER
from school_actions.core.records.ledger import PullOutcome
from school_actions.core.records.spend import Spend
from school_actions.core.records.task import Task, Watched
from school_actions.forge.base import Pull
from school_actions.forge.github import api_of
from school_actions.memory.sleep import overrule
from school_actions.runtime.school import School
from school_actions.stages.checkpoint import row_of
from school_actions.state import ledger, tasks
from school_actions.state.snapshot import Changes

_HISTORY = 300  # commits of the default branch that are searched for merges and reverts


def collect(school: School) -> list[Pull]:
    """Record what became of published work. Returns the pull requests that it listed."""
    watched = tasks.read_agenda(school.state.read()).watched
    if not watched:
        return []
    pulls = {pull.number: pull for pull in school.forge.recent_pulls()} if any(w.pull for w in watched.values()) else {}
    history = _history(school, deepen=any(entry.fate or not entry.pull for entry in watched.values()))
    reverted = set(re.findall(r"This reverts commit ([0-9a-f]{40,64})", "\n".join(history.values())))
    merged_bodies = "\n".join(pull.body for pull in pulls.values() if pull.state == "merged")
    reverted_pulls = {int(number) for number in re.findall(r"(?m)^Reverts [\w./-]*#(\d+)", merged_bodies)}
    for name, entry in watched.items():
        fate, merge = _of_pull(entry, pulls.get(entry.pull)) if entry.pull else _of_branch(name, entry, history)
        if fate in ("merged", "edited") and ({entry.head, merge} & reverted or entry.pull in reverted_pulls):
            fate = "reverted"
        if fate and fate != entry.fate:
            record_fate(school, name, entry.head, fate, merge)
    return list(pulls.values())


def record_fate(school: School, name: str, head: str, fate: PullOutcome, merge: str | None = None) -> None:
    unwanted = fate == "closed" and _issue_was_dropped(school, name)

    def record(state: Changes) -> None:
        task = tasks.read_task(state, name)
        if task is None or task.published is None or task.published.head != head or task.fate == fate:
            return
        made = (each for each in task.attempts[: task.published.attempt] if each.outcome in ("accepted", "unproven"))
        attempt = [each for each in made if not each.claim.regate][-1]
        earlier = None if task.published.unwanted else task.fate
        row = row_of(task, attempt).but(at=school.now(), spend=Spend(), charged_usd=0, fate=fate, earlier_fate=earlier)
        if not (task.foreign or unwanted):  # what becomes of another's pull request says little about one commit on it
            ledger.append(state, row)
        if fate in ("closed", "reverted") and not unwanted:
            overrule(state, name)
        published = task.published.but(merge=merge, unwanted=unwanted)
        school.save(state, _after(task.but(fate=fate, published=published), fate))

    school.state.update(f"{name} was {fate}", record)


def _issue_was_dropped(school: School, name: str) -> bool:
    """Whether the task's issue has been closed as not planned, or as a duplicate."""
    api, task = api_of(school.forge), tasks.read_task(school.state.read(), name)
    if not (api and task and task.issue.number) or task.foreign:
        return False
    issue = api.find(f"{api.repo}/issues/{task.issue.number}", absent=(403, 404, 410)) or {}
    return issue.get("state_reason") in ("not_planned", "duplicate")


def _after(task: Task, fate: PullOutcome) -> Task:
    """Merging or closing a draft is an answer, so the task no longer waits for one, or for a round of `/fix`."""
    waits_to_continue = task.state == "queued" and task.continues and not task.owes_work
    gave_up = task.continues and task.cause in ("attempts", "question")
    if task.cause not in ("approval", "publish", "checks") and not (waits_to_continue or gave_up):
        return task
    task = task.but(rebase=None, checks=[], threads=[])
    if fate == "closed":
        return progress.moved(task, state="held", cause="rejected", reason="A person closed the pull request.")
    return progress.finish(task, "A person merged it. The gate's verdict stays what it was.")


def _of_pull(entry: Watched, pull: Pull | None) -> tuple[PullOutcome | None, str | None]:
    if pull is None or pull.state == "open":
        return entry.fate, entry.merge
    if pull.state == "closed":
        return "closed", None
    return "merged" if pull.head == entry.head else "edited", pull.merge_commit


def _of_branch(name: str, entry: Watched, history: dict[str, str]) -> tuple[PullOutcome | None, str | None]:
    """Without a pull request, the work is known by its commit, or by its trailer once it was rebased or squashed."""
    if entry.head in history:
        return "merged", entry.head
    trailer = re.compile(rf"(?m)^\s*{TRAILER}: {re.escape(name)}$")
    found = next((commit for commit, message in history.items() if trailer.search(message)), None)
    return ("merged", found) if found else (entry.fate, entry.merge)


def _history(school: School, deepen: bool) -> dict[str, str]:
    if deepen and school.forge.remote:
        school.user.fetch(school.forge.remote, school.policy, depth=_HISTORY)
    log = school.user.text("log", "-z", "--no-show-signature", f"-n{_HISTORY}", "--format=%H %B", school.policy, "--")
    return {entry.partition(" ")[0]: entry.partition(" ")[2] for entry in log.split("\0") if entry}
