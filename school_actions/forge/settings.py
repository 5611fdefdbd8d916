"""A repository's settings at GitHub, for init, doctor and audit. What cannot be read is None, never "off"."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from school_actions.forge.api import Api, Rejected
from school_actions.forge.base import ForgeError
from school_actions.forge.shapes import Json

_ACTIONS_APP = 15368  # every workflow posts as this App, so naming it pins nothing


@dataclass(frozen=True)
class Requirement:
    context: str
    app: int | None  # the dedicated App that alone may post it; None: anyone with write access can


class Settings:
    """Made from a forge: `Settings(forge.api)`. Writes raise `Refused` where the token is no admin's."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def labels(self) -> list[str] | None:
        return self._names("labels")

    def secrets(self) -> list[str] | None:
        """The names of the repository's own Actions secrets. An organisation may share others."""
        return self._names("actions/secrets", "secrets")

    def variable(self, name: str) -> str | None:
        """Empty if the repository does not set it."""
        listed = self._list("actions/variables", "variables")
        return None if listed is None else next((str(v["value"]) for v in listed if v["name"] == name), "")

    def may_open_pulls(self) -> bool | None:
        found = self._read("actions/permissions/workflow")
        return None if found is None else bool(found["can_approve_pull_request_reviews"])

    def rules(self, branch: str) -> list[Json] | None:
        """The rules that rulesets put on a branch, which need not exist yet."""
        return self._list(f"rules/branches/{quote(branch)}")

    def actions_policy(self) -> Json | None:
        """Whether Actions is on and demands pins, and which actions it allows."""
        policy = self._read("actions/permissions")
        if policy is None or policy.get("allowed_actions") != "selected":
            return policy
        selected = self._read("actions/permissions/selected-actions")
        return None if selected is None else {**policy, **selected}

    def required_statuses(self, branch: str) -> list[Requirement] | None:
        """What rulesets and classic protection require together. None if one is unreadable and the other is silent."""
        rules, classic = self._list(f"rules/branches/{quote(branch)}"), self._read(f"branches/{quote(branch)}")
        checks = [
            (check["context"], check.get("integration_id"))
            for rule in rules or ()
            if rule["type"] == "required_status_checks"
            for check in rule["parameters"]["required_status_checks"]
        ]
        summary = ((classic or {}).get("protection") or {}).get("required_status_checks") or {}
        if summary.get("enforcement_level") != "off":
            checks += [(context, None) for context in summary.get("contexts") or ()]
            checks += [(check["context"], check.get("app_id")) for check in summary.get("checks") or ()]
        if not checks and (rules is None or classic is None):
            return None
        apps: dict[str, int | None] = {}
        for context, app in checks:
            apps[context] = apps.get(context) or (app if app and app > 0 and app != _ACTIONS_APP else None)
        return [Requirement(context, app) for context, app in sorted(apps.items())]

    def add_label(self, name: str, colour: str, description: str) -> bool:
        """False if it was there already, in which case it is left as it is."""
        try:
            self._api.write(
                "POST", f"{self._api.repo}/labels", {"name": name, "color": colour, "description": description[:100]}
            )
        except Rejected as error:
            if "already_exists" not in error.said:
                raise
            return False
        return True

    def add_ruleset(self, ruleset: Mapping[str, Any]) -> bool:
        """False if the repository has one of that name already."""

        def there() -> bool:
            return any(item["name"] == ruleset["name"] for item in self._api.pages(f"{self._api.repo}/rulesets"))

        if there():
            return False
        self._api.write("POST", f"{self._api.repo}/rulesets", dict(ruleset), there)
        return True

    def _names(self, path: str, key: str | None = None) -> list[str] | None:
        listed = self._list(path, key)
        return None if listed is None else [item["name"] for item in listed]

    def _read(self, path: str) -> Json | None:
        try:
            found: Json = self._api.get(f"{self._api.repo}/{path}")
        except ForgeError:
            return None
        return found

    def _list(self, path: str, key: str | None = None) -> list[Json] | None:
        try:
            return list(self._api.pages(f"{self._api.repo}/{path}", key))
        except ForgeError:
            return None
