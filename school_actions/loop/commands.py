"""Obeying `/approve`, `/reject`, `/fix`, `/retry`, `/hold` and `/release`, wherever they were given."""

from dataclasses import dataclass, replace

from school_actions.core import progress
from school_actions.core.commands import Command, TaskRequest
from school_actions.core.errors import InputError, NoTask
from school_actions.core.issue_file import task_id
from school_actions.core.records.claim import Guidance
from school_actions.core.records.task import Task
from school_actions.core.text import count, inline, one_line
from school_actions.forge.base import Pull
from school_actions.loop import approval, holds, pull_outcomes, sweep
from school_actions.runtime import admitting
from school_actions.runtime.school import School
from school_actions.state import controls, tasks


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
        return Obeyed(True, approval.approve(school, command, task, pull), task.id if task else None)
    if task is None:
        if command.task:
            raise NoTask(command.task)
        raise InputError(f"The school has no task for #{command.number}. Label an issue `school` to give it one.")
    if command.name in ("retry", "fix"):
        return _again(school, command, task)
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
        return None if pull.fork else tasks.of_branch(state, pull.head_branch)
    name = command.task or (task_id(command.issue) if command.issue else f"issue-{command.number}")
    return tasks.read_task(state, name)


def _again(school: School, command: Command, task: Task) -> Obeyed:
    if task.state == "working":
        raise InputError("A student is at work on this task. Say it again when that attempt has ended, or /hold first.")
    issue = command.issue if not command.on_pull else None
    request = TaskRequest("retry", task.id, issue, command.sender, event=command.event, workflow=command.workflow)
    if command.name == "retry":
        return Obeyed(True, "The task gets a new round.", task.id, request)
    number = task.published.pull if task.published and not task.fate else None
    remarks = school.forge.remarks(number) if number else []
    trusted = {author for author in {remark.author for remark in remarks} if author and school.forge.may_write(author)}
    guidance = [
        Guidance(
            by=f"{remark.author}, on {remark.path}:{remark.line}" if remark.path else remark.author, text=remark.body
        )
        for remark in remarks
        if remark.author in trusted
    ]
    guidance += [Guidance(by=command.who, text=command.text)] if command.text.strip() else []
    if not guidance:
        raise InputError("Say what to change after `/fix`, or answer the student's question there.")
    request = replace(request, action="fix", guidance=tuple(guidance))
    return Obeyed(True, "A student carries on with that, and the result meets the whole gate again.", task.id, request)


def _reject(school: School, command: Command, task: Task) -> str:
    if task.state == "working":
        raise InputError("A student is at work on this task. Use /hold to stop it first.")
    if task.fate in ("merged", "edited", "reverted"):
        raise InputError("This work is merged already. Revert it instead: the school notices that too.")
    if task.published:
        if task.published.pull:
            school.forge.close_pull(task.published.pull)
        pull_outcomes.record_fate(school, task.id, task.published.head, "closed")
    reason = one_line(f"Rejected by {command.who}. {'' if task.sensitive else command.text}", 500)

    def rejected(newest: Task) -> Task:
        dropped = progress.paid(progress.paid(newest, "publish"), "report").but(
            candidate=None, resume=None, continues=False
        )
        return progress.moved(dropped, state="held", cause="rejected", reason=reason)

    school.amend(task.id, f"Reject {task.id}", rejected)
    return "The work is rejected" + (
        ", and its pull request closed." if task.published and task.published.pull else "."
    )
