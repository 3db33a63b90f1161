"""From an empty site to downloaded results, through the pages alone, with the real worker and beat."""

import csv
import io
import re

from PIL import Image
from playwright.sync_api import expect

from tests.support.running import RunningSite, wait_for

PASSWORD = "only for this test run"
# A picture's width tells the workers what it shows, since they never see its name.
DOGS = {120: ("Pug", "Short", "Small"), 160: ("Husky", "Long", "Large"), 200: ("Beagle", "Short", "Small")}
TEXTS = {"Where is my parcel?": ["delivery"], "Late, and charged twice": ["billing", "delivery"], "Hi": []}


def picture(width):
    buffer = io.BytesIO()
    Image.new("RGB", (width, 100), "teal").save(buffer, "PNG")
    return {"name": f"{DOGS[width][0]}.png", "mimeType": "image/png", "buffer": buffer.getvalue()}


def sign_up(page, link, name):
    page.goto(link)
    page.get_by_label("Username").fill(name)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    with page.expect_navigation():
        page.get_by_role("button", name="Create account").click()


def publish(page, site, starter, name, files):
    """Returns the project's address and its join link."""
    page.goto(site.address)
    page.get_by_role("link", name="New project").first.click()
    page.get_by_role("link", name=starter).click()
    page.wait_for_url("**/?from=*")
    page.get_by_label("Project name").fill(name)
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/data/")
    project = page.url.removesuffix("data/")
    page.get_by_label("Files", exact=True).set_input_files(files)
    page.get_by_role("button", name="Add items").click()
    expect(page.locator(".badge.done").first).to_be_visible(timeout=60_000)

    page.goto(f"{project}setup/collection/")
    page.get_by_label("The same number").check()
    page.locator("[name=overlap]").fill("2")
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="People", exact=True).click()
    page.get_by_role("button", name="Make a join link").click()
    link = page.get_by_label("Join link", exact=True).input_value()
    page.get_by_role("link", name="Next: the checklist").click()
    page.get_by_role("button", name="Publish").click()
    expect(page.locator(".badge.live")).to_be_visible()
    return project, link


def label(page, choices):
    for done in range(3):
        page.wait_for_selector("#submit:enabled")
        for name in choices(page):
            page.locator(".option", has_text=name).click()
        with page.expect_response("**/answers/") as saved:
            page.get_by_role("button", name="Submit").click()
        assert saved.value.json()["answered"] == done + 1
    expect(page.get_by_text("You're all done")).to_be_visible()


def dog_choices(page):
    return DOGS[page.locator("#frame img").first.evaluate("i => i.decode().then(() => i.naturalWidth)")]


def text_choices(page):
    return TEXTS[page.locator("#text").inner_text().strip()] or ["None apply"]


def download(page, project, name):
    page.goto(f"{project}data/downloads/")
    with page.expect_download() as saved:
        page.get_by_role("button", name=f"Download {name} as CSV").click()
    return list(csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines()))


def final_results(page, project):
    def fitted():
        rows = download(page, project, "results")
        return [row["answers"] for row in rows] == ["2"] * 3 and rows

    return wait_for(fitted)


def test_from_an_empty_site_to_results_of_both_kinds(tmp_path, new_page):
    admin, requester, *workers = (new_page() for _ in range(4))
    with RunningSite(tmp_path) as site:
        sign_up(admin, re.search(r"http\S+/invitation/\S+", site.output)[0], "admin")
        admin.goto(f"{site.address}/site/users/")
        admin.get_by_role("button", name="invitation").click()
        sign_up(requester, admin.locator("input[readonly]").input_value(), "requester")

        table = "text\n" + "".join(f'"{text}"\n' for text in TEXTS)
        table = {"name": "messages.csv", "mimeType": "text/csv", "buffer": table.encode()}
        dogs, dogs_link = publish(requester, site, "Classify pictures", "Dogs", [picture(w) for w in DOGS])
        messages, messages_link = publish(requester, site, "Tag texts", "Messages", table)

        for number, worker in enumerate(workers):
            sign_up(worker, dogs_link, f"worker{number}")
            label(worker, dog_choices)
            worker.goto(messages_link)
            worker.get_by_role("button", name="Join as").click()
            label(worker, text_choices)
            worker.goto("about:blank")

        found = {
            (r["item"], r["label"], r["feature:hair"], r["feature:size"])
            for r in final_results(requester, dogs)
        }
        assert found == {(f"{dog[0]}.png", *dog) for dog in DOGS.values()}
        assert [row["labels"] for row in final_results(requester, messages)] == [
            "|".join(t) for t in TEXTS.values()
        ]
        assert len(download(requester, dogs, "answers")) == 6
        assert {row["worker"] for row in download(requester, messages, "workers")} == {"worker0", "worker1"}
        admin.goto(f"{dogs}results/")
        expect(admin.locator("img[src*=thumbnail]")).to_have_count(3)
        admin.goto("about:blank")
