"""What a valid config can still get wrong, and a run would otherwise find out after it has paid a student."""

import posixpath
import re
import shutil
from collections.abc import Iterator, Mapping

from school_actions.adopt.check import Check
from school_actions.core import globs
from school_actions.core.config.root import PATH, Config
from school_actions.forge.base import ForgeError
from school_actions.forge.mail import Mailbox
from school_actions.repo.objects import Entry
from school_actions.runtime.school import School

_SCRIPT = re.compile(r"\s*([\w.-]+/[\w./-]+)(?:\s|$)")  # a command that starts with a path in the repository
_MISNAMED = re.compile(r"(?i)(\.github/|\.)?school\.ya?ml")


def config_warnings(school: School) -> Iterator[Check]:
    """Yield a check for each thing that is amiss, and none for what is fine."""
    config, files = school.config, school.trees.entries(school.policy)
    for path in sorted(filter(_MISNAMED.fullmatch, files.keys() - {PATH})):
        yield Check("config-name", "warning", f"{path} is not read.", f"If it is the config, name it {PATH}.")
    yield from _scripts(config, files)
    yield from _sensitive(config, files)
    if (branch := config.publish.base_branch) and school.tip_of(branch) is None:
        remedy = "Give the name without `origin/`, and check that branch out once in this clone."
        yield Check("base-branch", "problem", f"`publish.base_branch` names `{branch}`, which is not here.", remedy)
    if config.models and not min(config.limits.usd_per_attempt, config.limits.usd_per_day):
        remedy = "Raise `limits.usd_per_attempt` and `limits.usd_per_day`."
        yield Check("budget", "warning", "The budget is $0, so no paid attempt starts.", remedy)
    if config.review.entire == "required" and not shutil.which("entire", path=school.environ.get("PATH", "")):
        detail = "`review.entire` is `required`, but `entire` is not on PATH."
        yield Check("entire", "problem", detail, "Install it, or set `auto`.")
    if config.notify.mail:
        try:
            Mailbox(config.notify.mail.inbox, school.environ)
        except ForgeError as error:
            yield Check("mail", "warning", "No notice can be mailed from here.", str(error))


def _scripts(config: Config, files: Mapping[str, Entry]) -> Iterator[Check]:
    """Warn of a script that is absent or not executable. It is no problem: set-up may generate it."""
    commands = {f"students.{name}": student.command for name, student in config.students.items()}
    commands |= {f"judges.{seat}": judge.command for seat, judge in config.judges if judge}
    for key, command in commands.items():
        if not (found := _SCRIPT.match(command or "")):
            continue
        script = found[1]
        if (entry := files.get(posixpath.normpath(script))) is None:
            remedy = "Commit it: a command runs in a copy of the commit, and sees no other file of yours."
            yield Check("commands", "warning", f"`{key}` runs {script}, which is not in the commit.", remedy)
        elif entry.mode == "100644":
            remedy = f"Run `chmod +x {script}`, and commit."
            yield Check("commands", "warning", f"`{key}` runs {script}, which is not executable.", remedy)


def _sensitive(config: Config, files: Mapping[str, Entry]) -> Iterator[Check]:
    rules = config.sensitive
    for pattern in rules.paths:
        if not any(globs.matches(path, [pattern]) for path in files):
            detail = f"The sensitive path `{pattern}` matches no file, so it hides nothing yet."
            yield Check("sensitive", "warning", detail, f"Check its spelling in {PATH}.")
    if not config.students or not (rules.all or rules.labels or rules.paths):
        return
    offline = all(judge and judge.model is None for judge in (config.judges.cto, config.judges.coo))
    judged = offline or not config.models or any(model.retention == "zero" for model in config.models.values())
    if not (judged and any(map(config.trusts, config.students))):
        detail = "Every sensitive task will be held: it needs a student and judges that retain nothing."
        remedy = "Give them a model with `retention: zero`."
        yield Check("sensitive", "problem" if rules.all else "warning", detail, remedy)
