"""What a repository would gain by renewing the callers that an earlier `school init`, or a person, wrote."""

from collections.abc import Iterator

from school_actions.adopt.check import Check
from school_actions.adopt.files import WAKE, ci_patterns
from school_actions.core import workflows
from school_actions.core.text import lenient
from school_actions.runtime.school import School

_REMEDY = "Delete .github/workflows/school*.yml, run `school init`, and put back what you had changed in them."


def renewal(school: School) -> Iterator[Check]:
    def read(name: str) -> str:
        return lenient(school.trees.read(school.policy, workflows.FOLDER + name.removeprefix(workflows.FOLDER)) or b"")

    if not (caller := read("school.yml")):
        return
    on_runs = workflows.triggers(caller).get("workflow_run")
    named = on_runs.get("workflows", ()) if isinstance(on_runs, dict) else ()
    unheard = [name for name in ci_patterns(school.trees.entries(school.policy), read) if name not in named]
    late = "at the next cycle" if read("school-cycle.yml") else "only on a `/fix` comment"
    gains = []
    if WAKE not in named or not read(f"{WAKE}.yml"):
        gains.append(f"a review would start its round at once, where now it does {late}")
    if unheard and "*" not in named:
        gains.append(f"a failure of {', '.join(unheard)} would be mended at once, where now it is {late}")
    if not read("school-cycle.yml"):
        gains.append("a pull request that conflicts would be rebased, and its reviewers reminded")
    elif not read("school-timer.yml"):
        gains.append("the cycle would run hourly only while something waits, which saves runner minutes")
    if "school-loop.yml" in caller and "providers-given" not in caller:
        gains.append("each run would take one job less")
    if gains:
        yield Check("renewal", "warning", f"The workflows work as they are. Renewed, {'; '.join(gains)}.", _REMEDY)
    else:
        yield Check("renewal", "ok", "Renewing the workflows would add nothing.")
