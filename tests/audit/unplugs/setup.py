import dataclasses

from tests.audit.unplugs import replacing, wrapping


def showing_all(real, layered, layer, source, step, seen=None, **more):
    return real(layered, layer, source, step, **more)


UNPLUGS = {
    "setup-reaches-no-host": wrapping(
        "workspace.setup", "SetUp._run_online", lambda real, own, job: real(own, dataclasses.replace(job, network=True))
    ),
    "setup-sees-no-sensitive-file": wrapping("workspace.recipe", "Layered._run", showing_all),
    "sandbox-masks-own-folders": replacing("sandbox.system.masked", lambda private: []),
    "setup-mounts-only-packages": replacing("workspace.network._only", lambda names, path, depth: [path]),
}
