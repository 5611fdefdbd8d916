"""The action `smoke`."""

from school_actions.adopt.smoke import Smoke
from school_actions.cli.steps.step import JobStep
from school_actions.core.text import inline
from school_actions.forge import shapes
from school_actions.forge.events import Event
from school_actions.forge.github import GitHubForge
from school_actions.runtime.school import open_school


def smoke(step: JobStep) -> int:
    forge, sender = step.github(), shapes.login_of(Event.read(step.environ).payload.get("sender"))
    assert isinstance(forge, GitHubForge)
    with open_school(step.repo, step.environ, step.out.say, forge=forge) as school:
        test = Smoke(school, forge, sender)
        try:
            test.run()
        finally:
            step.summarise("\n".join(f"- {inline(fact)}" for fact in test.seen))
    return 0
