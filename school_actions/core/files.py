"""What capabilities see of the state branch: named files, with no git behind them."""

from typing import Protocol

from pydantic import BaseModel


class Files(Protocol):
    def read(self, path: str) -> bytes | None:
        """The file's content, or None if there is no such file."""

    def names(self, folder: str) -> list[str]:
        """The sorted full paths of all files below a folder such as `data/trajectories`."""


class Draft(Files, Protocol):
    """Files being changed. Reads see the changes, and what is written is sanitised."""

    def write(self, path: str, text: str) -> None: ...

    def put(self, path: str, record: BaseModel) -> None: ...

    def delete(self, path: str) -> None: ...
