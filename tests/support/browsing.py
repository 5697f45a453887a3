"""The machine's own Chromium, driven through Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest

#: Chromium must not look for updates or anything else on the network.
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    """Playwright runs an event loop in this thread, so no test outside the block may start one."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        reason = "No Chromium is on PATH. Install it, or name its program in CHROMIUM."
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(reason)
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=FLAGS) as browser,
    ):
        yield browser


def watched_tab(context, faults):
    """Adds to `faults` each error of a script, each dialog, and whatever the content policy blocks."""
    context.set_default_timeout(20_000)
    tab = context.new_page()
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    return tab
