import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.running import RunningSite

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CROWDSITE_TESTS_FORBID_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Shared between tests, so each needs user names of its own."""
    with RunningSite(tmp_path_factory.mktemp("site")) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    from tests.support.browsing import chromium_path, launch

    if not chromium_path():
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def new_page(browser):
    """Opens pages with separate cookies. Console errors fail the test, unless it clears `page.errors`."""
    from tests.support.browsing import DESKTOP

    pages = []

    def open_page(viewport=DESKTOP, **options):
        page = browser.new_context(viewport=viewport, **options).new_page()
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        pages.append(page)
        return page

    yield open_page
    errors = [error for page in pages for error in page.errors]
    for page in pages:
        page.context.close()
    assert not errors
