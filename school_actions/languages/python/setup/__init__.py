"""Python: pytest, unittest and doctest; any build back end; requirements wherever projects declare them."""

from school_actions.languages.python.setup.install import install
from school_actions.languages.python.setup.layout import test_command
from school_actions.workspace.toolchain import Toolchain

TOOLCHAIN = Toolchain(
    language="python",
    markers=("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "tox.ini", "pytest.ini", "Pipfile"),
    programs=r"python[\d.]*|py\.?test|pip3?|uv|tox|nox|poetry|pdm|hatch|pipenv|coverage",
    test_command=test_command,
    install=install,
)
