"""Real Chromium for tests."""

import shutil

import pytest

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (executable := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=executable) as chromium,
    ):
        yield chromium
