"""Running the probes."""

import importlib
import logging
import os
import pkgutil
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from school_actions.audit import probes
from school_actions.audit.lab import Lab, Unknown
from school_actions.audit.probe import ControlBroken, Probe
from school_actions.core.errors import SchoolError
from school_actions.core.records.audit import Audit, Control
from school_actions.forge.choose import github_from
from school_actions.host import places
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox
from school_actions.sandbox.choose import open_sandbox

log = logging.getLogger(__name__)
_ISOLATION = ("sandbox-no-secret", "sandbox-no-network")


def _discover() -> tuple[Probe, ...]:
    found: list[Probe] = []
    for module in pkgutil.iter_modules(probes.__path__, f"{probes.__name__}."):
        found += [value for value in vars(importlib.import_module(module.name)).values() if isinstance(value, Probe)]
    return tuple(sorted(found, key=lambda probe: probe.rule))


PROBES = _discover()


def audit(school: School, only: Collection[str] = ()) -> Audit:
    """Probe this machine with the sandbox that this repository's config chooses."""
    config = school.config
    try:
        open_sandbox(config.sandbox, school.environ)
        missing = None
    except NoSandbox as error:
        missing = str(error)
    with places.scratch(school.scratch) as folder:
        github = github_from(school.environ, school.user)
        lab = Lab(folder, config.sandbox, school.environ, github, config.publish.base_branch)

        def observe(probe: Probe) -> Control:
            control = _observe(probe, lab, missing)
            school.say(f"{control.status:9} {probe.id}")
            return control

        with ThreadPoolExecutor(min(8, (os.cpu_count() or 1) + 1)) as pool:
            controls = list(pool.map(observe, [probe for probe in PROBES if not only or probe.id in only]))
    return Audit(at=school.now(), controls=controls)


def _observe(probe: Probe, lab: Lab, no_sandbox: str | None) -> Control:
    control = Control(id=probe.id, rule=probe.rule, promise=probe.promise, status="unknown", evidence="")
    if no_sandbox and probe.id in _ISOLATION:
        return control.but(status="broken", evidence=no_sandbox)
    try:
        return control.but(status="in_force", evidence=probe.observe(lab))
    except ControlBroken as seen:
        return control.but(status="broken", evidence=str(seen))
    except (Unknown, SchoolError) as error:
        return control.but(evidence=str(error))
    except Exception as error:  # a crash on the real path is a finding, and must not hide the other probes
        log.exception("The probe %s crashed", probe.id)
        return control.but(status="broken", evidence=f"The loop crashed: {error!r}")
