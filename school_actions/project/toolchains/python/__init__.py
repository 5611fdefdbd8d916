"""Python: pytest, unittest and doctest; any build back end; requirements wherever projects declare them."""

from school_actions.project.toolchains.base import Toolchain
from school_actions.project.toolchains.python.install import install
from school_actions.project.toolchains.python.layout import test_command

TOOLCHAIN = Toolchain(
    language="python",
    markers=("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "tox.ini", "pytest.ini", "Pipfile"),
    programs=r"python[\d.]*|py\.?test|pip3?|uv|tox|nox|poetry|pdm|hatch|pipenv|coverage",
    test_command=test_command,
    install=install,
)
