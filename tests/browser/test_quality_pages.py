import re

import pytest
from playwright.sync_api import expect

from tests.support.browsing import DESKTOP, PHONE, assert_accessible, assert_fits_width, sign_in
from tests.support.crowds import dogs_with_a_wrong_majority, scenes
from tests.support.making import HUSKY, import_answers, make_user, refit

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def open_page(new_page, live_server):
    def visit(path, **options):
        page = new_page(base_url=live_server.url, **options)
        page.clock.install()
        sign_in(page, make_user("admin"), live_server.url)
        page.goto(path)
        return page

    return visit


def poll(page):
    with page.expect_request_finished(lambda request: "shown" in request.headers) as finished:
        page.clock.fast_forward(3000)
    return finished.value.response().status


@pytest.mark.parametrize(
    ("make", "viewport", "scheme"), [(dogs_with_a_wrong_majority, PHONE, "dark"), (scenes, DESKTOP, "light")]
)
def test_pages_are_accessible_and_fit(open_page, make, viewport, scheme):
    project = make(6)
    base, item, member = project.get_absolute_url(), project.items.first(), project.members.get(name="dee")
    page = open_page(base, viewport=viewport, color_scheme=scheme)
    paths = ["", "results/", f"items/{item.pk}/", "workers/", f"workers/{member.pk}/", "labels/"]
    for path in [*(base + path for path in paths), "/site/"]:
        page.goto(path)
        assert_fits_width(page)
        assert_accessible(page)


def test_results_follow_a_run_and_leave_filter_focus_and_scroll_alone(open_page):
    project = dogs_with_a_wrong_majority()
    page = open_page(f"{project.get_absolute_url()}results/", viewport=PHONE)
    page.get_by_label("Breed").select_option("Husky")
    expect(page.get_by_text("10 results")).to_be_visible()
    expect(page).to_have_url(re.compile(r"\?label=Husky$"))
    search = page.get_by_role("searchbox")
    search.fill("half a wo")
    page.evaluate("scrollTo(0, 150)")
    assert poll(page) == 204

    import_answers(project, [("item-0", name, HUSKY) for name in ("bob", "cy")])
    refit(project)
    assert poll(page) == 200
    expect(page.get_by_text("11 results")).to_be_visible()
    expect(search).to_be_focused()
    expect(search).to_have_value("half a wo")
    assert page.evaluate("scrollY") == 150


def test_a_row_stays_under_the_pointer_and_the_chart_leads_to_its_worker(open_page):
    project = dogs_with_a_wrong_majority()
    page = open_page(f"{project.get_absolute_url()}workers/?sort=name")
    first = page.locator(".workers tbody a").first
    page.get_by_role("button", name="Exclude answers of ann").hover()
    import_answers(project, [("item-0", "abe", HUSKY)])
    assert poll(page) == 200
    expect(first).to_have_text("ann")
    page.mouse.move(0, 0)
    assert poll(page) == 204
    expect(first).to_have_text("abe")

    page.get_by_role("button", name="Exclude answers of abe").click()
    expect(page.get_by_role("button", name="Restore answers of abe")).to_be_visible()
    dot = page.locator("circle[data-tip^='eve']")
    dot.hover(force=True)
    expect(page.locator(".tip")).to_contain_text("false alarms")
    dot.click(force=True)
    expect(page.get_by_role("heading", name="Disputed answers")).to_be_visible()


def test_a_page_says_when_it_can_no_longer_update(open_page):
    page = open_page(scenes().get_absolute_url())
    page.context.clear_cookies()
    poll(page)
    expect(page.get_by_text("This page has stopped updating")).to_be_visible()
    expect(page.get_by_role("heading", name="Items by label")).to_be_visible()
