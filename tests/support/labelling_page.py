"""The labelling page, as a browser test drives it."""

from playwright.sync_api import expect

from tests.support.browsing import sign_in
from tests.support.making import join


def open_work(page, live_server, project, user=None, *, ready=True):
    page.user = user or join(project)
    sign_in(page, page.user, live_server.url)
    page.goto(f"{live_server.url}/projects/{project.pk}/work/")
    if ready:
        wait_for_item(page)
    return page


def wait_for_item(page):
    """Returns the item's text."""
    page.wait_for_selector("#submit:enabled")
    return page.locator("#text").text_content()


def answer(page, keys):
    """Types the keys and Enter, and returns the text that they answered."""
    text = wait_for_item(page)
    page.keyboard.type(f"{keys}\n")
    return text


def wait_until_saved(page):
    expect(page.locator("#saving")).to_have_text("All saved", timeout=15_000)


def sees(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible(timeout=15_000)


def forgive_failed_requests(page):
    """Chromium logs each one. Errors of our own script still fail the test."""
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]
