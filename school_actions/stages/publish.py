"""publish: the branch, both statuses and the pull request. It pushes the tree that the gate saw, or nothing."""

import contextlib
import itertools
from collections.abc import Callable

from school_actions.core import progress
from school_actions.core.prose import description, evidence, pull
from school_actions.core.records.followup import Rebase
from school_actions.core.records.task import Attempt, Published, Task
from school_actions.forge.base import CommitStatus, Proposal, Pull, Refused, Remark, WorkflowsRefused
from school_actions.repo.trees import DoesNotApply
from school_actions.runtime import admitting, after_push, house_style, rebasing
from school_actions.runtime.episode import is_private
from school_actions.runtime.school import School
from school_actions.state import patches, tasks
from school_actions.state.snapshot import Changes


def publish(school: School, task: Task, whole: Attempt | None = None) -> Task:
    """Publish the task's candidate. `whole` stands in for a sensitive attempt, whose stored copy has no evidence."""
    assert task.candidate is not None
    attempt = task.attempt(task.candidate)
    school.state.refresh()
    state = school.state.read()
    if refusal := admitting.ask(school, state, "publish", tasks.read_task(state, task.id)):
        return _record(school, task, lambda t: progress.refused(t, refusal))
    school = school.pinned(attempt.claim)
    shipped = task.published
    try:
        tree = proven_tree(school, task, attempt)
        if task.foreign and school.forge.pull(task.foreign.number).state != "open":
            raise Refused("Its pull request is no longer open.")
        shipped = _push(school, task, attempt, tree)
        shown = whole if whole and whole.claim.key == attempt.claim.key and is_private(school, whole) else attempt
        school.forge.set_statuses(shipped.head, statuses_of(attempt))
        proposes = task.foreign or attempt.claim.mode != "local-only"
        if proposes and (opened := _propose(school, task, shown, shipped, tree)):
            since = shipped.opened if shipped.pull == opened.number else school.now()
            shipped = shipped.but(pull=opened.number, url=opened.url, opened=since)
    except Refused as error:
        if isinstance(error, WorkflowsRefused) and _workflows_have_moved(school, attempt):
            why = "A workflow changed on the base branch meanwhile, so the work is brought onto its tip."
            return _record(school, task, lambda t: progress.rebase(t, Rebase(attempt=attempt.number), why))
        reason = f"It could not be published. {error}"
        return _record(school, task, lambda t: progress.hold(_struck(t, shipped), "publish", reason))
    return _record(school, task, lambda t: _shipped(_struck(t, shipped), attempt))


def proven_tree(school: School, task: Task, attempt: Attempt) -> str:
    gate, place = attempt.gate, task.patches.get(attempt.number)
    patch = patches.load(school.state, school.state.read(), place) if place else None
    if gate and patch and gate.verdict in ("verified", "unproven") and attempt.outcome in ("accepted", "unproven"):
        with contextlib.suppress(DoesNotApply):
            if school.trees.apply(gate.base, patch) == gate.tree and gate.base == attempt.claim.base:
                return gate.tree
    raise Refused("The saved patch is missing or is not the one that the gate passed. `/fix <text>` starts anew.")


def statuses_of(attempt: Attempt) -> list[CommitStatus]:
    assert attempt.gate
    if attempt.verdict == "verified":
        verify = CommitStatus(pull.VERIFY, "success", f"Verified: {evidence.headline(attempt.gate)}")
    else:
        codes = ", ".join(dict.fromkeys(reason.code for reason in attempt.gate.reasons))
        verify = CommitStatus(pull.VERIFY, "pending", f"{pull.UNPROVEN}, waiting for /approve: {codes}")
    waits = attempt.claim.mode == "direct-PR"
    return [verify, CommitStatus(pull.REVIEW, "pending" if waits else "success", pull.reviewed(attempt))]


def _needs_approval(attempt: Attempt) -> bool:
    return attempt.verdict != "verified" or attempt.claim.mode == "direct-PR"


def _base_has_moved(school: School, attempt: Attempt) -> bool:
    return school.tip_of(attempt.claim.base_branch) not in (None, attempt.claim.base)


def _workflows_have_moved(school: School, attempt: Attempt) -> bool:
    base = attempt.claim.base
    changes = school.trees.changes(base, school.tip_of(attempt.claim.base_branch) or base)
    return any(change.path.startswith(".github/workflows/") for change in changes)


def _push(school: School, task: Task, attempt: Attempt, tree: str) -> Published:
    claim, before = attempt.claim, task.published
    title = house_style.title(school, task, attempt, tree)
    commit = house_style.commit(school, task, attempt, tree, title)
    if task.branch:
        branch, lease = task.branch, claim.parent or (before.head if before else None)
    else:
        branch, lease = _free_branch(school, task)
    if remote := school.forge.remote:
        school.trees.lfs.upload(remote, school.trees.diff(claim.base, tree, binary=False))
    head = school.forge.push(Proposal(school.trees.git, commit, branch, lease, school.config.publish.signed))
    school.say(f"Published {branch}.")
    if before and not task.fate:
        return before.but(attempt=attempt.number, head=head, title=title)
    return Published(attempt=attempt.number, branch=branch, head=head, title=title)


def _free_branch(school: School, task: Task) -> tuple[str, str | None]:
    """The task's own name, unless a person's commits are there. A branch that we left earlier is ours to move."""
    for number in itertools.count(1):
        branch = f"school/{task.id}" + (f"-{number}" if number > 1 else "")
        tip = school.tip_of(branch)
        if tip is None:
            return branch, None
        if rebasing.is_ours(school, tip, task.id):
            return branch, tip
    raise AssertionError


def _propose(school: School, task: Task, attempt: Attempt, shipped: Published, tree: str) -> Pull | None:
    claim, forge, clean = attempt.claim, school.forge, school.sanitiser.text
    counts = school.trees.git.text("diff-tree", "-r", "-z", "--numstat", claim.base, tree).split("\0")[:-1]
    rows = (row.split("\t", 2) for row in counts)
    files = [(path, "binary" if added == "-" else f"+{added} -{removed}") for added, removed, path in rows]
    moved = _base_has_moved(school, attempt)
    if moved:
        school.say(f"{claim.base_branch} has moved; the work stands on {claim.base[:10]}, where it was tested.")
    attempt = school.sanitiser.record(attempt)
    body = clean(description.body(task, attempt, files, moved))
    if task.foreign:  # its title, description and draft state are its author's
        opened: Pull | None = forge.pull(task.foreign.number)
        forge.tell(task.foreign.number, f"round-{attempt.number}", f"Added {shipped.head[:10]}.\n\n{body}")
    else:
        described, draft = house_style.description(school, body), _needs_approval(attempt)
        opened = forge.propose(shipped.branch, claim.base_branch, shipped.title, described, draft, shipped.head)
    if opened is None or opened.state != "open":
        return opened
    after_push.attend(school, task, attempt, opened, shipped.head, tree)
    if advice := attempt.review.findings if attempt.review and not claim.regate else []:
        remarks = [Remark(evidence.finding_line(finding), finding.path, finding.line) for finding in advice]
        forge.advise(
            opened.number, shipped.head, "Advice from the automatic review. None of it blocks the merge.", remarks
        )
    return opened


def _struck(task: Task, shipped: Published | None) -> Task:
    new = shipped != task.published
    return progress.paid(task, "publish").but(published=shipped, **({"approval": None, "fate": None} if new else {}))


def _shipped(task: Task, attempt: Attempt) -> Task:
    task = task.but(rebase=None, checks=[], threads=[])
    assert task.published
    where = f"pull request {task.published.url}" if task.published.url else f"the branch {task.published.branch}"
    if _needs_approval(attempt):
        return progress.hold(task, "approval", f"{attempt.summary} A person must judge {where}")
    return progress.finish(task, f"{attempt.summary} See {where}")


def _record(school: School, task: Task, change: Callable[[Task], Task]) -> Task:
    def apply(state: Changes) -> Task:
        stored = tasks.read_task(state, task.id) or task
        if not stored.owes("publish") or stored.candidate != task.candidate:  # another run has been here
            return stored
        changed = patches.tidy(state, change(stored))
        return stored if changed == stored else school.save(state, changed)

    return school.state.update(f"Publish {task.id}", apply)
