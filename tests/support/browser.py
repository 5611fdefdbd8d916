"""The real Chromium, driven by Playwright."""

import contextlib
import os
import shutil
import subprocess

from playwright.sync_api import sync_playwright

from school_actions.host import places
from scripts import tools

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def _found():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def program():
    with places.locked(tools.TOOLS / "chromium.lock"):
        if not _found() and os.geteuid() == 0 and shutil.which("apt-get"):
            tools.say("Installing Chromium with apt-get")
            subprocess.run(["apt-get", "update", "-q"], check=True)
            subprocess.run(["apt-get", "install", "-qy", "--no-install-recommends", "chromium"], check=True)
    assert _found(), f"Install Chromium: none of {', '.join(_NAMES)} is on the PATH."
    return _found()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program(), args=_QUIET)
        with contextlib.closing(browser):
            yield browser
