"""Renewing the lock file of uv, Poetry or PDM."""

from school_actions.languages.invocations import Invocations
from school_actions.languages.python.programs import install_programs, requirement
from school_actions.languages.python.setup.packages import learn_indexes
from school_actions.languages.python.setup.tools import find_tools
from school_actions.workspace.locking import Locking, changes_any
from school_actions.workspace.network import hide_logins
from school_actions.workspace.recipe import Recipe
from school_actions.workspace.setup import SetUp

_COMMANDS = {
    "uv": 'uv lock --python "$SCHOOL_PYTHON"',
    "poetry": "poetry check --lock || poetry lock --no-update || poetry lock",  # the option went with Poetry 1
    "pdm": "pdm lock --check || pdm lock --update-reuse",
}
_SOURCES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_CONSTRAINT")
_QUIET = {"POETRY_VIRTUALENVS_IN_PROJECT": "false", "PDM_CHECK_UPDATE": "false", "PDM_USE_VENV": "false"}


def locking(setup: SetUp) -> Locking | None:
    base = setup.base
    tool = next((tool for tool in _COMMANDS if f"{tool}.lock" in base), None)
    if tool is None or not changes_any(setup, "pyproject.toml"):
        return None
    tools = find_tools(setup)
    learn_indexes(setup, tools)
    programs = tools.command_env + install_programs(setup, tool, requirement(base, tool, Invocations(base)))
    # uv would move every package of the lock file to an index that only this machine names.
    locked = base.text(f"{tool}.lock")
    foreign = [name for name in _SOURCES if hide_logins(setup.settings.get(name, "")).rstrip("/") not in locked]
    before = "".join(f"unset {name}\n" for name in foreign) + 'ln -s "$SCHOOL_PYTHON" "$HOME/python"'
    made = Recipe(_COMMANDS[tool], env={**_QUIET, "SCHOOL_PYTHON": tools.python}, path=["{layer}/home"], before=before)
    return Locking((f"{tool}.lock",), made, programs)
