"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

# The shell is the same engine with no window around it, and opens a page for a third of the CPU.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
FLAGS = ["--disable-gpu", "--disable-software-rasterizer"]  # or it emulates a graphics card
PATIENCE_MS = 30_000


@contextmanager
def chromium():
    """While it is open, no other test in this process can run a loop. So never for the session."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert program, "these tests need chromium on PATH: run make test"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)
