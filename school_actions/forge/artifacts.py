"""The artifacts of a workflow run, for saving what a dead run paid for and removing what must not stay."""

import io
import zipfile
import zlib
from urllib.parse import quote

from school_actions.core import limits
from school_actions.forge.api import Api, Rejected
from school_actions.forge.base import ForgeError
from school_actions.forge.shapes import Json


def newest(api: Api, run: str, prefix: str) -> bytes | None:
    listed = [artifact for artifact in _listed(api, run, prefix) if not artifact["expired"]]
    if not listed:
        return None
    archive = _download(api, max(artifact["id"] for artifact in listed))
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


def _download(api: Api, artifact: int) -> bytes:
    """Empty if it is gone. The reply redirects to a storage host, to which `requests` does not send the token."""
    import requests

    def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {api.address.token}"
        return request

    url = f"{api.address.api}{api.repo}/actions/artifacts/{artifact}/zip"
    data = bytearray()
    try:
        with requests.get(url, auth=authorise, stream=True, timeout=60) as reply:
            if reply.status_code in (404, 410):
                return b""
            reply.raise_for_status()
            for chunk in reply.iter_content(limits.MIB):
                data += chunk
                if len(data) > limits.BOOKBAG_BYTES:
                    return b""
    except requests.RequestException as error:  # its text may hold the storage's signed address
        raise ForgeError(f"The artifact {artifact} could not be downloaded ({type(error).__name__}).") from error
    return bytes(data)
