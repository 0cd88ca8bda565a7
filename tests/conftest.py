import os
import shutil
import signal
from functools import lru_cache
from pathlib import Path

import pytest
from hypothesis import settings

from tests.programs import missing

# Test processes already fill the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_rooms():
    """Builds in this process make and light each room once. Other processes, which must match them, do not."""
    from ocdgen.backends.builtin import backend

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backend, "make_room", lru_cache(25)(backend.make_room))
        patch.setattr(backend, "kept_room", lambda apartment, kind: backend.make_room(apartment, kind, None))
        patch.setattr(backend, "PreparedRoom", lru_cache(25)(backend.PreparedRoom))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """Third-party test data, which lives beside the checkout and is never committed."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("third-party test data is not beside the checkout")
    return folder


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, through Playwright."""
    from playwright.sync_api import sync_playwright

    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-gpu",
    ]
    with sync_playwright() as playwright:
        names = (os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
        found = (shutil.which(name) for name in (*names, playwright.chromium.executable_path) if name)
        if not (executable := next(filter(None, found), None)):
            missing("Chromium", "apt-get install chromium, or playwright install chromium, or name it in CHROMIUM")
        instance = playwright.chromium.launch(executable_path=executable, args=flags)
        yield instance
        instance.close()
