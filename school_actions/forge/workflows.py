"""The repository's workflows at GitHub: whether each is on, and switching them."""

from pathlib import PurePosixPath
from urllib.parse import quote

from school_actions.forge.api import Api


def states(api: Api) -> dict[str, str]:
    """Return by file name whether each is `active`, `disabled_manually`, `disabled_inactivity` and so on."""
    listed = api.pages(f"{api.repo}/actions/workflows", "workflows")
    return {PurePosixPath(each["path"]).name: each["state"] for each in listed}


def enable(api: Api, workflow: str) -> None:
    api.write("PUT", f"{_path(api, workflow)}/enable")


def disable(api: Api, workflow: str) -> None:
    """Switch a workflow off. GitHub refuses this for one that is off already."""
    api.write("PUT", f"{_path(api, workflow)}/disable", None, lambda: states(api).get(workflow) != "active")


def start(api: Api, workflow: str, branch: str, **inputs: str) -> None:
    """Dispatch a workflow for which a second run is harmless."""
    api.write("POST", f"{_path(api, workflow)}/dispatches", {"ref": branch, "inputs": inputs})


def _path(api: Api, workflow: str) -> str:
    return f"{api.repo}/actions/workflows/{quote(workflow, safe='')}"
