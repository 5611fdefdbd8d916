"""The screenshots of an issue, which the gateway shows to every model that takes images."""

import contextlib
from collections.abc import Mapping

from school_actions.core import visible
from school_actions.forge.api import Api
from school_actions.forge.base import ForgeError
from school_actions.gateway.images import media_type
from school_actions.runtime.bookbag import Bookbag

NAMES = ("image-1", "image-2", "image-3", "image-4")  # in a bookbag
_BYTES = 3_500_000  # in base64, that is within the 5 MB that providers take
_OLD_HOST = "https://user-images.githubusercontent.com/"


def download(api: Api, addresses: Mapping[str, str]) -> list[bytes]:
    """Fetch the first few. `addresses` maps each to the API's path for the issue or comment that shows it.

    Only uploads to GitHub are fetched: they cannot change after a writer has seen them, and name no other machine.
    """
    server = api.address.server
    uploads = (f"{server}/user-attachments/", f"{server}/{api.address.repository}/assets/", _OLD_HOST)
    wanted = [address for address in addresses if address.startswith(uploads) and ".." not in address]
    images = []
    for address in wanted[: len(NAMES)]:
        with contextlib.suppress(ForgeError):  # the caller says how many are missing
            data = api.download(address, _BYTES) or _signed(api, address, addresses[address])
            images += [data] if media_type(data) else []
    return images


def of(bag: Bookbag) -> list[bytes]:
    return [data for name in NAMES if (data := bag.read(name))]


def _signed(api: Api, address: str, path: str) -> bytes:
    """A private repository's upload, by the short-lived address that GitHub gives it in the rendered text."""
    upload = address.rpartition("/")[2]
    signed = [each for each in visible.images(api.rendered(path)) if upload in each and "jwt=" in each]
    return api.download(signed[0], _BYTES) if signed else b""
