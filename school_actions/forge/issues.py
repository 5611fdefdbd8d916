"""The one issue that the school opens itself."""

from school_actions.forge.api import Api
from school_actions.forge.shapes import Json, is_bot


def standing_issue(api: Api, title: str, body: str) -> int:
    """The number of our open issue with this title, opening it if there is none."""
    path = f"{api.repo}/issues"

    def find() -> Json | None:
        ours = (item for item in api.pages(path, state="open") if item["title"] == title and is_bot(item["user"]))
        return next((item for item in ours if "pull_request" not in item), None)

    return int((find() or api.write("POST", path, {"title": title, "body": body}, find))["number"])
