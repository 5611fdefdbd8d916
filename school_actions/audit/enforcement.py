"""The probe that asks GitHub itself: a status that nothing requires stops no merge."""

from school_actions.audit.lab import Lab
from school_actions.audit.probe import Probe, Unknown, demand
from school_actions.core.prose.pull import REVIEW, VERIFY


def statuses_required(lab: Lab) -> str:
    if lab.github is None:
        raise Unknown("Only GitHub knows. Set GITHUB_TOKEN to ask it.")
    from school_actions.forge.settings import Settings

    branch = lab.base_branch or lab.github.default_branch()
    rules = Settings(lab.github.api).required_statuses(branch)
    if rules is None:
        raise Unknown(f"This token may not read the rules of {branch}.")
    apps = {rule.context.lower(): rule.app for rule in rules}
    missing = [context for context in (VERIFY, REVIEW) if context not in apps]
    demand(not missing, f"{branch} does not require {' or '.join(missing)}. `school init --github` adds the ruleset.")
    pinned = apps[VERIFY] and apps[REVIEW]
    source = "only the pinned App can post them" if pinned else "no App is pinned, so any writer can post them"
    return f"GitHub requires both statuses on {branch}; {source}."


PROBES = (Probe("statuses-required", 1, "GitHub requires both statuses before a merge", statuses_required),)
