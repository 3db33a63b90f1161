"""Slow replies, lost connections, expired sign-ins and other people."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from crowdsite.labeling import steering
from tests.support.browsing import PHONE, assert_accessible, assert_fits_width, sign_in
from tests.support.labelling_page import (
    answer,
    forgive_failed_requests,
    open_work,
    sees,
    wait_for_item,
    wait_until_saved,
)
from tests.support.making import HUSKY, PUG, join, make_project, work
from tests.support.working import make_link, picture_project, saved, study_path

PASSWORD = "a long password"
SUBMIT_AND_LOOK = """() => {
    const source = () => document.querySelector("#frame > img");
    const before = source();
    document.getElementById("submit").click();
    return source() !== before && source().naturalWidth > 0 && !source().hidden;
}"""


def test_the_next_picture_is_there_before_the_server_replies(new_page, live_server):
    project, page, held = picture_project(), new_page(), []
    open_work(page, live_server, project).wait_for_load_state("networkidle")
    page.route("**/answers/", lambda route: held.append(route))
    first = page.locator("#frame > img").get_attribute("src")
    page.keyboard.type("111")
    assert page.evaluate(SUBMIT_AND_LOOK)
    second = page.locator("#frame > img").get_attribute("src")
    page.keyboard.type("222\n333\n")  # the third answer has no item to belong to
    sees(page, "2 unsaved")
    held.pop().continue_()
    page.unroute("**/answers/")
    wait_until_saved(page)
    refs = {f"/media/items/{item.key}/": item.ref for item in project.items.all()}
    assert saved(project) == {refs[first]: PUG, refs[second]: HUSKY}
    expect(page.locator("input:checked")).to_have_count(0)


def test_answers_survive_going_offline(new_page, live_server):
    project = make_project()
    page = open_work(new_page(), live_server, project)
    page.context.set_offline(True)
    first, second = answer(page, "111"), answer(page, "222")
    sees(page, "2 unsaved")
    sees(page, "The site can't be reached")
    page.context.set_offline(False)
    wait_until_saved(page)
    assert saved(project) == {first: PUG, second: HUSKY}
    assert wait_for_item(page) not in (first, second)
    forgive_failed_requests(page)


def test_a_lost_reply_and_a_reload_leave_one_record(new_page, live_server):
    project = make_project()
    page = open_work(new_page(), live_server, project)
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/answers/", lambda route: (route.fetch(), route.fulfill(status=502, body="Bad gateway")))
    first = answer(page, "111")
    page.keyboard.type("b222\n")
    sees(page, "The site can't be reached")
    sees(page, "2 unsaved")
    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")
    page.go_back()
    assert wait_for_item(page) != first
    wait_until_saved(page)
    assert saved(project) == {first: HUSKY}
    forgive_failed_requests(page)


def test_answers_wait_for_their_own_worker_to_sign_in_again(new_page, live_server):
    project = make_project(overlap=2, items=2)
    page = open_work(new_page(), live_server, project, join(project, password=PASSWORD))
    Session.objects.all().delete()
    text = answer(page, "111")
    sees(page, "Your sign-in has expired")
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill(page.user.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    sees(page, "1 answered")
    assert saved(project) == {text: PUG}

    other = join(project, password=PASSWORD)
    work(other, project, limit=0)  # holds the same item
    tab = page.context.new_page()
    tab.goto(f"{live_server.url}/sign-in/")
    tab.get_by_label("Username").fill(other.username)
    tab.get_by_label("Password").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    tab.wait_for_url(f"{live_server.url}/")
    answer(page, "222")
    sees(page, "signed in as someone else")
    sign_in(page, page.user, live_server.url)
    wait_until_saved(page)
    assert [each.member.user for each in project.answers.all()] == [page.user] * 2
    forgive_failed_requests(page)


def test_two_tabs_leave_one_record(new_page, live_server):
    project = make_project()
    page = open_work(new_page(), live_server, project)
    tab = page.context.new_page()
    tab.goto(page.url)
    wait_for_item(tab)
    text = answer(page, "111")
    wait_until_saved(page)
    assert answer(tab, "222") == text
    sees(tab, "the first answer stands")
    assert saved(project) == {text: PUG}
    assert wait_for_item(tab) != text


def test_a_failed_picture_cannot_be_answered_blind(new_page, live_server):
    project, page = picture_project(), new_page()
    page.route("**/media/**", lambda route: route.abort())
    open_work(page, live_server, project, ready=False)
    sees(page, "This picture didn't load")
    page.keyboard.type("111\n")
    expect(page.get_by_role("button", name="Submit")).to_be_disabled()
    page.get_by_role("button", name="Report it as broken").click()
    wait_until_saved(page)
    sees(page, "This picture didn't load")
    assert (project.answers.count(), project.skips.get().reason) == (0, "broken")
    page.unroute("**/media/**")
    page.get_by_role("button", name="Try again").click()
    answer(page, "111")
    sees(page, "1 answered")
    forgive_failed_requests(page)


def test_an_idle_tab_frees_its_item_for_one_who_waits_and_is_still_credited(new_page, live_server):
    project, idle, waiting, calls = make_project(items=1, overlap=1), new_page(), new_page(), []
    idle.clock.install()
    waiting.clock.install()
    open_work(idle, live_server, project)
    sees(open_work(waiting, live_server, project, ready=False), "Nothing is free right now")
    idle.on("request", lambda request: calls.append(request.url.split("/")[-2]))
    idle.clock.fast_forward("06:00")
    project.leases.update(expires_at=timezone.now() - timedelta(minutes=1))
    waiting.clock.fast_forward("00:20")
    answer(waiting, "222")
    sees(waiting, "1 answered")
    assert calls == []

    with idle.expect_response("**/renew/"):
        idle.keyboard.type("1")
    answer(idle, "11")
    sees(idle, "1 answered")
    assert list(project.answers.order_by("pk").values_list("extra", flat=True)) == [False, True]


def test_a_closed_project_keeps_the_last_answer_and_reopens_by_itself(new_page, live_server):
    project, page = make_project(items=4, budget=3), new_page()
    page.clock.install()
    open_work(page, live_server, project)
    steering.set_status(project=project, status="paused", by=project.owner)
    answer(page, "111")
    wait_until_saved(page)
    answer(page, "111")  # the item that was on the screen when the page heard of the pause
    sees(page, "This project isn't open right now")
    steering.publish(project=project, by=project.owner)
    page.clock.fast_forward("01:00")
    answer(page, "111")
    sees(page, "This project has enough answers")
    assert project.answers.count() == 3


def test_a_participant_gets_the_code_only_once_the_last_answer_is_saved(new_page, live_server):
    link, page = make_link(make_project(), "prolific", quota=1), new_page(PHONE)
    page.goto(live_server.url + study_path(link))
    assert_accessible(page)
    assert_fits_width(page)
    page.get_by_role("button", name="Start labelling").click()
    wait_for_item(page)
    Session.objects.all().delete()
    answer(page, "111")
    sees(page, "Your sign-in has expired")
    assert "FINISHED" not in page.content()
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_role("button", name="Continue labelling").click()
    expect(page.locator("#completion-code")).to_have_text("FINISHED", timeout=15_000)
    sees(page, "1 of 1 answered")
    back = page.get_by_role("link", name="Return to Prolific")
    expect(back).to_have_attribute("href", "https://app.prolific.com/submissions/complete?cc=FINISHED")
    assert link.members.get().earned == 1
    forgive_failed_requests(page)
