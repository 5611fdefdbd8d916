"""The config's JSON Schema, for editors. `config/school.schema.json` is this, written out."""

from typing import Any

from school_actions.core.config.root import Config


def schema() -> dict[str, Any]:
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return draft | Config.model_json_schema() | {"title": ".github/school.yml"}
