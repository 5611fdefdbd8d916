"""Ways to unplug each control. Every module here has `UNPLUGS`: a probe's id, and a function of `monkeypatch`."""

import dataclasses
import importlib
import os

from school_actions.sandbox.unconfined import Unconfined


def replacing(target, value):
    return lambda patch: patch.setattr(f"school_actions.{target}", value)


def wrapping(module, name, wrapper):
    """`wrapper` gets the real function first."""

    def unplug(patch):
        owner = importlib.import_module(f"school_actions.{module}")
        *path, last = name.split(".")
        for part in path:
            owner = getattr(owner, part)
        real = getattr(owner, last)
        patch.setattr(owner, last, lambda *args, **more: wrapper(real, *args, **more))

    return unplug


def both(*unplugs):
    return lambda patch: [unplug(patch) for unplug in unplugs]


def admission_without(acts, **facts):
    def admit(real, act, given):
        return real(act, dataclasses.replace(given, **facts) if act in acts else given)

    return wrapping("core.admission", "admit", admit)


NO_SANDBOX = replacing("runtime.school.open_sandbox", lambda *args: Unconfined(os.environ["PATH"]))
