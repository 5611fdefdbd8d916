import dataclasses
import subprocess

from school_actions.core.sanitise import Sanitiser
from tests.audit.unplugs import NO_SANDBOX, replacing, wrapping


def trusting_git(real, trees, source, *args, **more):
    subprocess.run(["git", "add", "-A"], cwd=source, capture_output=True, check=False)
    return real(trees, source, *args, **more)


UNPLUGS = {
    "sandbox-no-secret": NO_SANDBOX,
    "sandbox-no-network": wrapping(
        "sandbox.bwrap", "Bubblewrap.run", lambda real, box, job: real(box, dataclasses.replace(job, network=True))
    ),
    "student-git-never-runs": wrapping("repo.trees", "Trees.capture", trusting_git),
    "key-unreachable": replacing("gateway.keys.Key.scrub", lambda self, data, **more: data),
    "provider-fetches-nothing": replacing("gateway.hosted.names_an_address", lambda body: False),
    "hidden-text-stays-out": replacing("stages.admit.as_shown", lambda issue: issue),
    "secret-stays-out": lambda patch: patch.setattr(Sanitiser, "text", lambda self, text, **more: text),
}
