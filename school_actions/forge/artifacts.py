"""The artifacts of a workflow run, for saving what a dead run paid for and removing what must not stay."""

import io
import zipfile
import zlib
from urllib.parse import quote

from school_actions.core import limits
from school_actions.forge.api import Api, Rejected
from school_actions.forge.shapes import Json


def newest(api: Api, run: str, prefix: str) -> bytes | None:
    listed = [artifact for artifact in _listed(api, run, prefix) if not artifact["expired"]]
    if not listed:
        return None
    chosen = max(artifact["id"] for artifact in listed)
    archive = api.download(f"{api.repo}/actions/artifacts/{chosen}/zip", limits.BOOKBAG_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
            files = [file for file in zipped.infolist() if file.file_size <= limits.BOOKBAG_BYTES]
            return zipped.read(files[0]) if files else None
    except (zipfile.BadZipFile, zlib.error):
        return None


def delete(api: Api, run: str, prefix: str) -> None:
    for artifact in _listed(api, run, prefix):
        try:
            api.write("DELETE", f"{api.repo}/actions/artifacts/{artifact['id']}")
        except Rejected as error:
            if error.status != 404:
                raise


def _listed(api: Api, run: str, prefix: str) -> list[Json]:
    try:
        listed = list(api.pages(f"{api.repo}/actions/runs/{quote(run, safe='')}/artifacts", "artifacts"))
    except Rejected as error:
        if error.status != 404:  # a deleted run has none
            raise
        return []
    return [artifact for artifact in listed if artifact["name"].startswith(prefix)]
