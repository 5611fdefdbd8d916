"""Telling a person that a scheduled audit found a broken control."""

from school_actions.core.prose.comments import mentions
from school_actions.core.records.audit import Audit
from school_actions.core.text import code, inline
from school_actions.forge import webhook
from school_actions.forge.github import GitHubForge
from school_actions.forge.issues import standing_issue
from school_actions.runtime.school import School

TITLE = "The school's audit found a broken control"


def raise_alarm(school: School, forge: GitHubForge | None, found: Audit) -> None:
    """Post the broken controls to the webhook, and on one open issue, where each different set is told once."""
    names = ", ".join(control.id for control in found.broken)
    try:
        if forge:
            _comment(school, forge, found, key=f"audit {names}")
    finally:  # a repository may have its issues switched off
        if url := school.environ.get(webhook.VARIABLE, "").strip():
            webhook.post(url, f"{TITLE}: {names}. Run `school audit` to see why.")


def _comment(school: School, forge: GitHubForge, found: Audit, key: str) -> None:
    number = standing_issue(forge.api, TITLE, "Close this when `school audit` passes again.")
    items = "\n".join(f"- {code(control.id)}: {inline(control.evidence)}" for control in found.broken)
    step = "Run `school audit` to see it again, and `school hold` if the school must stop meanwhile."
    forge.tell(number, key, f"{mentions(school.config.notify.owners)} Broken:\n\n{items}\n\n{step}".strip())
