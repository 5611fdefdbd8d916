"""`verify.fetch`: the one job that gets a private registry's secret. It sees the default branch and nothing newer."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from school_actions.core import limits
from school_actions.core.records.gate import Reason
from school_actions.host import places
from school_actions.repo.source import Source
from school_actions.workspace import inputs
from school_actions.workspace.command_env import CommandEnv, check_out
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.recipe import manifests_of
from school_actions.workspace.setup import SetUp

SECRET = "SCHOOL_FETCH_TOKEN"
_LOCKS = ("*requirements*", "*.lock", "*-lock.*", "*.sum")


def fetch(setup: SetUp, command: str, manifests: Sequence[str]) -> Layer:
    """Run the command, and again whenever a manifest, a lock file or another file that it read changes."""
    ctx = setup.ctx
    policy, secret = Source(ctx.trees, ctx.policy), ctx.environ.get(SECRET, "")
    setup = replace(
        setup, project=replace(setup.project, path="", setup=command, variables=ctx.config.verify.variables)
    )

    def hide(text: str) -> str:
        """However short the secret is."""
        return text.replace(secret, "[redacted]") if secret else text

    def fill(layer: Layer) -> Facts:
        ctx.say("Fetching private packages")
        with places.scratch(ctx.scratch) as folder:
            copy = check_out(ctx, ctx.policy, folder)
            command_env = CommandEnv(
                {SECRET: secret, "SCHOOL_FETCHED": layer.inside}, mounts=[*copy.mounts, layer.mount(True)]
            )
            watch = inputs.ReadWatch(copy, policy)
            done = setup.run(["sh", "-ec", watch.first + command], command_env, cwd=copy.inside, credentials=True)
            read = watch.paths(through_git=True)
        if not done.ok:
            remedy = "Correct verify.fetch on the default branch." if secret else f"Provide the secret {SECRET}."
            reason = setup.failure("running verify.fetch", replace(done, stdout=hide(done.output), stderr="")).reason
            raise SetupFailed(reason.but(code="fetch-failed", remedy=remedy))
        if secret and (name := _holder(layer.folder, secret.encode())):
            message = f"verify.fetch left its secret in {hide(name)}, where a patch's code could read it."
            raise SetupFailed(
                Reason(code="fetch-failed", message=message, remedy="Put only packages in $SCHOOL_FETCHED.")
            )
        return {"read": read, "inputs": inputs.fingerprint(policy, read, None)}

    def suits(facts: Facts) -> bool:
        return bool(facts["inputs"] == inputs.fingerprint(policy, facts["read"], None))

    key = ["fetch", command, manifests_of(setup, policy, (*manifests, *_LOCKS))]
    return setup.layer(key, fill, ran=setup.base, slot="fetched", suits=suits)


def _holder(folder: Path, secret: bytes) -> str | None:
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                window = b""
                while chunk := file.read(limits.MIB):
                    window = window[-len(secret) :] + chunk
                    if secret in window:
                        return str(path.relative_to(folder))
    return None
