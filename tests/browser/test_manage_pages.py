import pytest
from playwright.sync_api import expect

from crowdsite.projects.models import Project
from crowdsite.projects.schema import schema_of
from tests.support.browsing import PHONE, assert_accessible, assert_fits_width, sign_in
from tests.support.making import make_project, make_user

pytestmark = pytest.mark.django_db(transaction=True)


def test_the_preview_follows_the_form_of_a_new_project(live_server, new_page):
    page = new_page()
    sign_in(page, make_user("requester"), live_server.url)
    page.goto(f"{live_server.url}/projects/new/?from=dogs")
    preview = page.get_by_role("complementary", name="Preview")
    page.get_by_label("Project name").fill("<b>Dogs</b>")
    page.get_by_role("button", name="Remove this feature").first.click()
    page.get_by_role("button", name="Add a feature").click()
    page.keyboard.type("age")
    page.keyboard.press("Tab")
    page.keyboard.type("Young\nOld")
    expect(preview.get_by_role("heading")).to_have_text(["<b>Dogs</b>", "breed", "size", "age"])
    expect(preview.get_by_role("listitem").last).to_have_text("Old")
    assert_accessible(page)
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/data/")
    assert [question.name for question in Project.objects.get().questions.all()] == ["breed", "size", "age"]


def test_options_move_by_keyboard_and_a_link_is_copied_on_a_phone(live_server, new_page):
    project, page = make_project(), new_page(PHONE, permissions=["clipboard-read", "clipboard-write"])
    sign_in(page, project.owner, live_server.url)
    address = live_server.url + project.get_absolute_url()
    page.goto(f"{address}setup/questions/{schema_of(project).main.pk}/")
    page.get_by_label("Move Pug down").focus()
    for order in (["Husky", "Pug", "Beagle"], ["Husky", "Beagle", "Pug"]):
        page.keyboard.press("Enter")
        expect(page.locator(".options a")).to_have_text(order)
        expect(page.locator(".htmx-settling")).to_have_count(0)
    page.goto(f"{address}people/")
    page.get_by_role("button", name="Make a join link").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == live_server.url + project.join_links.get().get_absolute_url()
    assert_fits_width(page)
    assert_accessible(page)
