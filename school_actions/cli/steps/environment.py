"""The action `environment`: set the default branch up once, for Actions' cache. No patch is in sight of this job."""

import hashlib
import platform
import sys

from school_actions import __version__
from school_actions.cli.steps.step import JobStep
from school_actions.core.errors import SchoolError
from school_actions.languages.registry import PROFILES
from school_actions.project.environment import prepare
from school_actions.repo.source import Source
from school_actions.runtime.school import School, open_school

PREFIX = "school-environments-"
# These only decide when to build anew. Each environment in the cache has its own, exact key.
_MANIFESTS = (
    "*.lock", "*.lockb", "*lock.json", "*lock.yaml", "*.sum", "*.toml", "setup.*", "tox.ini", "*requirements*",
    ".*-version", ".*-versions", ".nvmrc", "*.nix", "Makefile", ".gitmodules", "rust-toolchain", ".sdkmanrc",
)  # fmt: skip


def key_of(school: School) -> str:
    """Return the cache's key for the default branch, or nothing where it must not be cached.

    Whoever can open a pull request can read Actions' cache, so what `verify.fetch` brings stays out of it.
    """
    if school.config.verify.fetch:
        return ""
    source = Source(school.trees, school.trees.tree_of(school.policy))
    markers = [marker for profile in PROFILES for marker in profile.markers]
    manifests = [(name, source.everything[name].oid) for name in source.matching(*_MANIFESTS, *markers)]
    machine = [platform.machine(), sys.version, school.environ.get("ImageVersion")]
    facts = [__version__, machine, school.config.sandbox, school.config.verify.model_dump_json(), manifests]
    return PREFIX + hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def environment(step: JobStep) -> int:
    """Output `key` if the environments may be saved. A set-up that fails is for the gate to report."""
    with open_school(step.repo, step.environ, step.out.say, forge=step.github()) as school:
        if not (key := key_of(school)):
            return 0
        try:
            built = prepare(school.context(school.policy))
        except SchoolError as error:
            step.note("warning", f"Nothing is cached. {error}")
            return 0
    if any(note.code in ("submodule-missing", "dependency-missing") for note in built.notes):
        step.note("notice", "Nothing is cached, since a submodule or a dependency could not be had.")
    else:
        step.output(key=key)
    return 0
