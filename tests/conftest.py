import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


def pytest_configure():
    """No test sees the keys, the runner or the cache of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GH_", "SCHOOL_", "OPENAI_", "ANTHROPIC_", "OPENROUTER_", "RUNNER_", "CREW_")):
            del os.environ[name]
    os.environ.pop("VERIFY_GATE_STRICT", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every `school` that a test starts compiles it all again
    os.environ["DOCKER_HOST"] = f"unix://{TOOLS / 'no-engine.sock'}"  # no test may reach a real engine
    os.environ["SCHOOL_CACHE"] = str(TOOLS / "cache")
    os.environ["PATH"] = os.pathsep.join([str(TOOLS / "bin"), os.environ["PATH"]])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skipped test is a failed test: `make test` installs all that the tests need."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report
