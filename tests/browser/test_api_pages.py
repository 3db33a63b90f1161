from crowdsite.accounts.users import issue_token
from crowdsite.transfer.webhooks_events import enqueue
from crowdsite.transfer.webhooks_models import SUBSCRIBABLE, Delivery
from tests.support.browsing import DESKTOP, PHONE, assert_accessible, assert_fits_width, sign_in
from tests.support.making import make_project, make_user


def test_the_docs_load_from_this_site_alone_and_can_make_a_call(live_server, new_page):
    page, asked = new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{live_server.url}/api/v1/docs/")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(issue_token(user=make_user(name="ann")))
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux .btn-done").click()
    page.get_by_text("Whose token this is.").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.locator(".live-responses-table").get_by_text('"ann"').wait_for()
    assert all(address.startswith((live_server.url, "data:")) for address in asked)


def test_the_webhooks_page(live_server, new_page, monkeypatch):
    monkeypatch.setattr(Delivery, "send", lambda self: None)
    project = make_project()
    webhook = project.webhooks.create(url="https://hook.test/" + "long" * 40, events=SUBSCRIBABLE)
    enqueue(webhook, "run.finished", {})
    Delivery.objects.update(error="The receiver answered 503.")
    for viewport in (DESKTOP, PHONE):
        page = new_page(viewport)
        sign_in(page, project.owner, live_server.url)
        page.goto(f"{live_server.url}/projects/{project.pk}/setup/")
        page.get_by_role("link", name="Webhooks").click()
        page.get_by_text("The receiver answered 503.").wait_for()
        assert_accessible(page)
        assert_fits_width(page)
