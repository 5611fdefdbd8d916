"""The commit, the title and the description, as a contributor to this repository would write them."""

from school_actions.core import limits
from school_actions.core.prose import pull, subjects, template
from school_actions.core.records.issue import Issue
from school_actions.core.records.task import Attempt, Task
from school_actions.core.text import defuse, lenient, one_line
from school_actions.forge.pulls import own_part
from school_actions.languages.roles import role_of_path
from school_actions.runtime.school import School

_HISTORY = 40  # subjects, from which their form is taken
_TEMPLATE_BYTES = 20 * limits.KIB


def title(school: School, task: Task, attempt: Attempt, tree: str) -> str:
    """What the whole change does. A later round keeps the first one's title."""
    if attempt.claim.parent and task.published and task.published.title:
        return task.published.title
    first = task.attempt(task.rebase.attempt) if task.rebase else attempt
    neutral = Issue(title=f"Work on #{task.issue.number}" if task.issue.number else f"Work on {task.id}")
    return _subject(school, task, first, neutral if task.sensitive else task.issue, attempt.claim.base, tree)


def commit(school: School, task: Task, attempt: Attempt, tree: str, title: str) -> str:
    """Make the commit that publishes the attempt. The same arguments always make the same one."""
    claim, sign_off = attempt.claim, school.config.publish.sign_off
    if claim.parents == (claim.base,):
        subject = title
    elif claim.rebases:
        subject = subjects.keeping_ci(f"Merge branch '{claim.base_branch}' into {task.branch}")
    else:
        asked = Issue(title="Fix the failing checks" if task.checks else "Address the review")
        subject = _subject(school, task, attempt, asked, claim.parents[0], tree)
    source = f"#{task.issue.number}" if task.issue.number else "the task"
    why = "" if task.sensitive or task.foreign else f"Asked for in {source}: {defuse(one_line(task.issue.title))}\n\n"
    message = school.sanitiser.text(f"{subject}\n\n{subjects.keeping_ci(why)}{pull.trailers(task, attempt)}")
    date = attempt.ended.isoformat(timespec="seconds")
    git = school.trees.git.using(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
    if sign_off:  # a DCO check wants the author to be who signs off
        name, _, address = sign_off.rstrip(">").partition(" <")
        git, message = (
            git.using(GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=address),
            f"{message}Signed-off-by: {sign_off}\n",
        )
    parents = [word for parent in claim.parents for word in ("-p", parent)]
    return git.text("commit-tree", tree, *parents, stdin=message.encode())


def description(school: School, body: str) -> str:
    """The body inside the default branch's template, if it has one."""
    ours = own_part(subjects.keeping_ci(body))
    path = template.find(school.trees.entries(school.policy))
    data = school.trees.head(school.policy, path, _TEMPLATE_BYTES) if path else None
    return template.fill(lenient(data), ours) if data else ours


def _subject(school: School, task: Task, attempt: Attempt, fallback: Issue, before: str, tree: str) -> str:
    changed = [] if task.sensitive else [change.path for change in school.trees.changes(before, tree)]
    paths = sorted(changed, key=lambda path: role_of_path(path) != "code")
    said = attempt.work.message if attempt.work else ""
    history = _history(school, attempt.claim.base)
    return school.sanitiser.text(subjects.subject(said, fallback, history, paths, task.issue.has_label("school:chore")))


def _history(school: School, commit: str) -> list[str]:
    log = ("log", "--no-merges", "--no-show-signature", f"-n{_HISTORY}", "--format=%s", commit, "--")
    if school.forge.remote and len(school.user.run(*log).splitlines()) < _HISTORY:  # a job's checkout holds one
        school.user.fetch(school.forge.remote, commit, depth=_HISTORY)
    return school.user.run(*log).decode(errors="replace").splitlines()
