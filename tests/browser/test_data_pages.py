import csv

from playwright.sync_api import expect

from tests.support.browsing import PHONE, assert_accessible, assert_fits_width
from tests.support.uploading import picture

ANSWERS = "item,who,label\n" + "".join(f"{n}.png,{who},Pug\n" for n in range(3) for who in ("ann", "bob"))
DROP = """([form, name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    form.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_from_a_dropped_export_to_pictures_and_a_download(site, new_page, tmp_path):
    page = new_page(PHONE)
    page.goto(site.link("importer", "requester"))
    page.get_by_role("link", name="Get consensus from an export").click()
    page.evaluate(DROP, [page.locator("form[data-upload]").element_handle(), "dogs.csv", ANSWERS])
    page.get_by_label("The worker").select_option("who")
    assert_accessible(page)
    assert_fits_width(page)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("3 items, from 6 answers by 2 workers")).to_be_visible(timeout=60_000)

    folder = tmp_path / "dogs"
    folder.mkdir()
    for number in range(205):  # more than one request carries
        (folder / f"{number}.png").write_bytes(picture((number, 0, 0), size=(4, 4)) if number else b"")
    page.get_by_role("link", name="Add pictures or more answers").click()
    assert_accessible(page)
    assert_fits_width(page)
    page.get_by_label("Or a folder").set_input_files(folder)
    page.get_by_role("button", name="Add items").click()
    expect(page.get_by_role("link", name="See the items")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("row", name="dogs/0.png")).to_contain_text("The file is empty")
    for tab, words in [
        ("Items", "205 items"),
        ("Gold", "Add gold"),
        ("Payouts", "no price"),
        ("Download", "6 answers"),
    ]:
        page.get_by_role("navigation", name="Data").get_by_role("link", name=tab).click()
        expect(page.locator("main")).to_contain_text(words)
        assert_accessible(page)
        assert_fits_width(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download results as CSV").click()
    with open(download.value.path()) as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["Pug"] * 3
