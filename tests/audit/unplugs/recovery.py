from school_actions.host import places
from tests.audit.unplugs import replacing, wrapping


def editing_config(real, state, message, change):
    (state.git.folder / ".github/school.yml").write_text("{}")
    return real(state, message, change)


UNPLUGS = {
    "paid-work-kept": wrapping(
        "loop.sweep",
        "abandon",
        lambda real, school, claim: (places.remove(school.bag_folder(claim)), real(school, claim)),
    ),
    "rerun-cannot-spend": replacing("core.admission._is_live", lambda claim, facts: True),
    "nothing-extra": wrapping("state.branch", "StateBranch.update", editing_config),
}
