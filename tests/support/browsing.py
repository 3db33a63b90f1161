"""Chromium, driven by Playwright."""

import shutil

from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.test import Client

DESKTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def chromium_path():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)


def sign_in(page, user, address):
    """For pages of the `live_server` fixture."""
    client = Client()
    client.force_login(user)
    name = settings.SESSION_COOKIE_NAME
    page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": address}])


def assert_accessible(page):
    found = Axe().run(page).response["violations"]
    serious = [
        f"{violation['id']}: {[node['target'] for node in violation['nodes'][:3]]}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]
    assert not serious, f"{page.url}: {serious}"


def assert_fits_width(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{page.url} scrolls sideways"
