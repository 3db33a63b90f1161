"""Retakes the manual's pictures from the demo: python -m docs.retake_screenshots [FOLDER]"""

import re
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.browsing import DESKTOP, PHONE, launch
from tests.support.running import RunningSite

DOGS, SCENES = "/projects/1", "/projects/2"
PAGES = {
    "new-project": "/projects/new/?from=dogs",
    "setup": f"{DOGS}/setup/collection/",
    "data": f"{DOGS}/data/",
    "people": f"{DOGS}/people/",
    "overview": f"{DOGS}/",
    "results": f"{SCENES}/results/",
    "item": f"{DOGS}/items/1/",
    "workers": f"{SCENES}/workers/",
    "labels": f"{DOGS}/labels/",
    "review": f"{DOGS}/review/",
    "site": "/site/",
}


def save(page, path):
    page.wait_for_load_state("networkidle")
    page.screenshot(path=path)


def main(folder):
    folder.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as data,
        RunningSite(data, "--demo") as site,
        sync_playwright() as driver,
    ):
        browser = launch(driver)

        def signed_in(role, viewport):
            page = browser.new_context(viewport=viewport, base_url=site.address).new_page()
            page.goto(re.search(rf"{role}\W+(http\S+)", site.output)[1])
            return page

        admin = signed_in("admin", DESKTOP | {"height": 900})
        for name, address in PAGES.items():
            admin.goto(address)
            save(admin, folder / f"{name}.png")
        worker = signed_in("worker", DESKTOP)
        worker.goto(f"{DOGS}/work/")
        worker.wait_for_selector("#submit:enabled")
        worker.keyboard.press("?")
        save(worker, folder / "labelling.png")
        state = worker.context.storage_state()
        phone = browser.new_context(
            viewport=PHONE, is_mobile=True, has_touch=True, storage_state=state
        ).new_page()
        phone.goto(f"{site.address}{SCENES}/work/")
        save(phone, folder / "labelling-phone.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "images")
