"""Obeying `/approve`, `/reject`, `/fix`, `/retry`, `/rebase`, `/hold` and `/release`, wherever they were given."""

import re
from dataclasses import dataclass, replace

from school_actions.core import progress
from school_actions.core.commands import Command, TaskRequest
from school_actions.core.errors import InputError, NoTask
from school_actions.core.issue_file import task_id
from school_actions.core.records.claim import Guidance
from school_actions.core.records.followup import Rebase
from school_actions.core.records.task import Task
from school_actions.core.text import count, inline, one_line
from school_actions.core.visible import shown
from school_actions.forge import ci
from school_actions.forge.base import Pull
from school_actions.forge.github import api_of
from school_actions.loop import approval, feedback, following, holds, pull_outcomes, sweep
from school_actions.memory.sleep import overrule
from school_actions.runtime import admitting, rebasing
from school_actions.runtime.school import School
from school_actions.state import controls, tasks

_ONLY_REBASE = re.compile(r"(?i)(?:please,? )?rebase(?: (?:it|this))?(?: on(?:to)? \S+)?(?:,? please)?[.!]?")


@dataclass(frozen=True)
class Obeyed:
    ok: bool
    message: str
    task: str | None = None  # whose state may have changed, and may now owe something
    request: TaskRequest | None = None  # work that the caller now takes to admission


def obey(school: School, command: Command) -> Obeyed:
    """Carry the command out and acknowledge it. An outsider gets no reply, so that nobody can make us write."""
    authorised = command.sender is None or school.forge.may_write(command.sender)
    if refusal := admitting.ask(school, school.state.read(), "command", None, authorised=authorised):
        return Obeyed(False, refusal.reason)
    try:
        obeyed = _carry_out(school, command)
    except InputError as error:
        obeyed = Obeyed(False, str(error))
    if command.number and command.event:
        reply = f"`/{command.name}`{'' if obeyed.ok else ' was not carried out'}: {inline(obeyed.message)}"
        school.forge.tell(command.number, f"reply-{command.event}", school.sanitiser.text(reply))
    return obeyed


def _carry_out(school: School, command: Command) -> Obeyed:
    if command.name == "wake":
        return _wake(school, command)
    word, rest = [*command.text.split(None, 1), "", ""][:2]
    stands_alone = not rest or not word.isalpha()  # "/release all, thanks", but not "/release all good now"
    for_all = word.lower().rstrip(".,:;!") == "all" and (command.name == "hold" or stands_alone)
    if command.name in ("hold", "release") and not command.task and (for_all or not command.number):
        return _switch(school, command, rest if for_all else command.text)
    pull = school.forge.pull(command.number) if command.on_pull and command.number else None
    task = _task_of(school, command, pull)
    if task and task.state == "working" and command.name not in ("hold", "release"):
        sweep.sweep(school)  # its run may be gone
        task = _task_of(school, command, pull)
    if task and command.event and command.event in task.events:
        return Obeyed(True, "That was already done.", task.id, TaskRequest("resume", task.id))
    if command.name == "approve" and (task or pull):
        task = None if task and task.foreign and not task.published else task
        return Obeyed(True, approval.approve(school, command, task, pull), task.id if task else None)
    if command.name in ("retry", "fix", "rebase") and task and task.state == "working":
        raise InputError("A student is at work on this task. Say it again when that attempt has ended, or /hold first.")
    only_rebase = command.name == "fix" and task and task.published and _ONLY_REBASE.fullmatch(command.text.strip())
    if task and (command.name == "rebase" or only_rebase):
        return _rebase(school, command, task, pull)
    if command.name == "fix" and pull and (task is None or task.foreign):
        return _fix(school, command, task, pull, _as_asked(feedback.foreign_request(school, pull), command))
    if task is None:
        if command.task:
            raise NoTask(command.task)
        raise InputError(f"The school has no task for #{command.number}. Label an issue `school` to give it one.")
    if command.name in ("retry", "fix"):
        request = _as_asked(TaskRequest("retry", task.id, None if command.on_pull else command.issue), command)
        if command.name == "retry":
            return Obeyed(True, "The task gets a new round.", task.id, request)
        return _fix(school, command, task, pull, request)
    if command.name == "reject":
        message = _reject(school, command, task)
    elif command.name == "hold":
        holds.pause(
            school, task.id, one_line(f"{command.who}: {command.text}" if command.text else f"by {command.who}")
        )
        message = "This task is on hold. `/hold all` holds the whole school."
    else:
        holds.unpause(school, task.id)
        message = "This task's hold is lifted."
    school.amend(task.id, f"Obeyed for {task.id}", lambda t: progress.acted_on(t, command.event))
    return Obeyed(True, message, task.id, TaskRequest("resume", task.id) if command.name == "release" else None)


def _switch(school: School, command: Command, reason: str) -> Obeyed:
    if command.name == "hold":
        holds.hold_school(school, reason, command.who)
        return Obeyed(True, "The school is on hold: nothing is spent or published until it is released.")
    hold = controls.read_hold(school.state.read())
    if hold and hold.at and command.at and hold.at.replace(microsecond=0) > command.at:  # an old job, run again
        raise InputError("The hold is newer than that comment. To lift it, say `/release all` again.")
    queued = count(len(holds.release_school(school)), "task")
    return Obeyed(True, f"The school's hold is lifted; {queued} queued." if hold else "The school was not on hold.")


def _task_of(school: School, command: Command, pull: Pull | None) -> Task | None:
    state = school.state.read()
    if pull:
        return following.task_of(state, pull)
    name = command.task or (task_id(command.issue) if command.issue else f"issue-{command.number}")
    return tasks.read_task(state, name)


def _wake(school: School, command: Command) -> Obeyed:
    """Look at the open pull request of the branch that the command names."""
    for pull in school.forge.recent_pulls():
        if (pull.state, pull.head_branch, pull.fork) == ("open", command.text, False):
            before = following.task_of(school.state.read(), pull)
            if request := following.look(school, before, pull):
                request = replace(request, workflow=command.workflow)
                return Obeyed(True, f"#{pull.number} gets a new round.", request.task, request)
            if (task := following.task_of(school.state.read(), pull)) and task.owes("notice"):
                return Obeyed(True, task.reason, task.id)
    return Obeyed(True, "No pull request needs a round now.")


def _as_asked(request: TaskRequest, command: Command) -> TaskRequest:
    asked = replace(request, sender=command.sender, event=command.event, workflow=command.workflow, at=command.at)
    return replace(asked, pull=command.number if command.on_pull else None)


def _fix(school: School, command: Command, task: Task | None, pull: Pull | None, request: TaskRequest) -> Obeyed:
    """Ask for a round on the command's text and the new reviews; with neither, on the checks that fail."""
    text = shown(command.text) if command.number else command.text
    request = replace(request, action="fix", guidance=(Guidance(by=command.who, text=text),) if text.strip() else ())
    number = pull.number if pull else task.published.pull if task and task.published and not task.fate else None
    if number:
        request = feedback.gather(school, task, number).added_to(request)
    if number and not request.guidance and (api := api_of(school.forge)):
        pull = pull or school.forge.pull(number)
        failures = ci.failures(api, pull.head, pull.base_branch)
        request = replace(request, checks=(*failures.new, *failures.unknown))
    if not (request.guidance or request.checks):
        raise InputError("Say what to change after `/fix`, or answer the student's question there.")
    return Obeyed(
        True, "A student carries on with that, and the result meets the whole gate again.", request.task, request
    )


def _rebase(school: School, command: Command, task: Task, pull: Pull | None) -> Obeyed:
    shipped = task.published
    if task.resume is not None or task.state == "queued":
        raise InputError("This task has a round under way. Let that end, or `/retry` it, before a rebase.")
    if task.candidate in task.patches and not (shipped and shipped.attempt == task.candidate):
        source = task.candidate  # it could not be published
    elif shipped and task.fate != "closed" and task.cause != "rejected":
        pull = pull or (school.forge.pull(shipped.pull) if shipped.pull else None)
        source, branch = shipped.attempt, task.attempt(shipped.attempt).claim.base_branch
        head, tip = school.tip_of(shipped.branch), school.tip_of(branch) or school.policy
        if head is None or (pull and pull.state != "open"):
            raise InputError("There is nothing to rebase: the branch is gone or its pull request is closed.")
        if task.fate or rebasing.if_behind(school, task, head, tip) is None:
            return Obeyed(True, f"Nothing to do: the work stands on the tip of {branch}, or is part of it.", task.id)
    else:
        raise InputError("There is nothing to rebase: this task has no work that stands. `/retry` starts anew.")
    assert source is not None
    request = _as_asked(TaskRequest("rebase", task.id, rebase=Rebase(attempt=source)), command)
    return Obeyed(True, "The work is brought onto the newest base, and meets the gate again.", task.id, request)


def _reject(school: School, command: Command, task: Task) -> str:
    if task.state == "working":
        raise InputError("A student is at work on this task. Use /hold to stop it first.")
    if task.fate in ("merged", "edited", "reverted"):
        raise InputError("This work is merged already. Revert it instead: the school notices that too.")
    if task.published and not task.foreign:
        if task.published.pull:
            school.forge.close_pull(task.published.pull)
        pull_outcomes.record_fate(school, task.id, task.published.head, "closed")
    reason = one_line(f"Rejected by {command.who}. {'' if task.sensitive else command.text}", 500)

    def rejected(newest: Task) -> Task:
        dropped = progress.paid(progress.paid(newest, "publish"), "report").but(
            candidate=None, resume=None, continues=False, rebase=None, checks=[], threads=[]
        )
        return progress.moved(dropped, state="held", cause="rejected", reason=reason)

    school.amend(task.id, f"Reject {task.id}", rejected)
    school.state.update(f"Withdraw the lessons of {task.id}", lambda state: overrule(state, task.id))
    if task.foreign:
        return "The work is rejected. The pull request is not the school's to close: revert its commits there."
    return "The work is rejected" + (
        ", and its pull request closed." if task.published and task.published.pull else "."
    )
