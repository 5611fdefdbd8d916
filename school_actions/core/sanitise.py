"""The one redactor for everything that is stored or published."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar

from pydantic import BaseModel

R = TypeVar("R", bound=BaseModel)
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|_KEY$|_KEYS$|WEBHOOK")


class Sanitiser:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = sorted({s for s in secrets if len(s) >= 6}, key=len, reverse=True)

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], names: Iterable[str] = ()) -> Self:
        """Know the values of the named variables, and of all whose name marks them as secret."""
        named = set(names)
        return cls(value for name, value in environ.items() if name in named or _SECRET_NAME.search(name))

    def knowing(self, secrets: Iterable[str]) -> Self:
        return type(self)([*self._secrets, *secrets])

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        return text

    def data(self, value: Any) -> Any:
        """Sanitise every string in JSON-like data."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return value

    def record(self, record: R) -> R:
        return type(record).model_validate(self.data(record.model_dump(mode="json")))

    def holds_secret(self, data: bytes) -> bool:
        """Whether one of the run's real secret values is in the data."""
        return any(secret.encode() in data for secret in self._secrets)
