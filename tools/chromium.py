"""Start the Chromium that is installed, for the site's tests, measurements and pictures."""

import contextlib
import os
import shutil
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """The browser that ``CHROMIUM`` names, or one from ``PATH``."""
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        raise FileNotFoundError("put chromium on PATH, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        # Readers see scrollbars, and lose the room that they take.
        yield playwright.chromium.launch(
            executable_path=program, ignore_default_args=["--hide-scrollbars"]
        )
