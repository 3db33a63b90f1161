from playwright.sync_api import expect

from crowdsite.projects.schema import schema_of
from tests.support.browsing import PHONE, assert_accessible, assert_fits_width, sign_in
from tests.support.making import HUSKY, PUG, import_answers, make_project, refit


def test_a_reviewer_decides_undoes_and_audits_by_keyboard(live_server, new_page):
    project = make_project(items=2)
    import_answers(
        project, [("item-0", "a", PUG), ("item-0", "b", HUSKY), ("item-1", "a", PUG), ("item-1", "b", PUG)]
    )
    refit(project)
    page = new_page()
    sign_in(page, project.owner, live_server.url)
    page.goto(f"{live_server.url}/projects/{project.pk}/review/")
    assert_accessible(page)
    page.keyboard.press("3")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert schema_of(project).values(project.truths.get(item__ref="item-0").options)["breed"] == "Beagle"
    with page.expect_navigation():
        page.keyboard.press("u")
    assert not project.truths.exists()

    page.set_viewport_size(PHONE)
    assert_fits_width(page)
    page.get_by_role("link", name="Measure accuracy").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Draw a random sample").click()
    for _ in range(2):
        page.keyboard.press("3")
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(page.locator(".stats")).to_contain_text("Measured accuracy0%")
    assert_accessible(page)
