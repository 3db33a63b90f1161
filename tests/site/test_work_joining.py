from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from crowdsite.accounts.models import User
from crowdsite.accounts.users import set_active
from crowdsite.common.errors import Refused
from crowdsite.labeling import answers, steering, workers
from crowdsite.labeling.progress import lacks_workers, progress_of
from crowdsite.projects import joining
from crowdsite.projects.members import remove_member
from crowdsite.projects.models import JoinLink
from crowdsite.web.work import join as join_page
from tests.support.making import hand, join, make_project, make_user, work
from tests.support.working import PID, make_link, study_path

pytestmark = pytest.mark.django_db
NEWCOMER = {"username": "ada", "password": "a long password"}


def enter(path, client=None, data=None):
    client = client or Client()
    response = client.post(path, data or {})
    assert response.status_code == 302
    assert client.get(response.url).status_code == 200
    return client


def who(client):
    return User.objects.get(pk=client.session["_auth_user_id"])


def sign_out(client):
    client.post("/sign-out/")
    assert "_auth_user_id" not in client.session


def refusal(response):
    assert response.status_code == 403
    return response.context["reason"]


def uses(link):
    return JoinLink.objects.get(pk=link.pk).uses


def completion(client, project):
    return client.post(f"/projects/{project.pk}/work/finish/").json()["completion"]


@pytest.mark.parametrize("kind", JoinLink.Kind.values)
def test_opening_a_link_takes_no_place(client, kind):
    link = make_link(make_project(price="0.05"), kind)
    assert "0.05 USD per answer" in client.get(study_path(link)).text
    assert (uses(link), link.members.count()) == (0, 0)


def test_signing_up_joins_with_the_quota():
    link = make_link(make_project(), "account", quota=2)
    user = who(enter(link.get_absolute_url(), data=NEWCOMER))
    assert (user.username, user.role, user.is_guest) == ("ada", "worker", False)
    assert len(work(user, link.project)) == 2


def test_a_failed_sign_up_takes_no_place(client):
    link = make_link(make_project(), "account")
    make_user(name="Ada")
    assert "taken" in client.post(link.get_absolute_url(), NEWCOMER).text
    assert "too short" in client.post(link.get_absolute_url(), {"username": "bo", "password": "x"}).text
    assert client.post(link.get_absolute_url()).status_code == 200
    assert uses(link) == 0


def test_losing_the_last_place_leaves_no_account():
    link = make_link(make_project(), "account", max_uses=1)
    joining.join_with_account(link=link, user=make_user())
    with pytest.raises(Refused, match="Every place"):
        joining.sign_up(link=link, **NEWCOMER)
    assert not User.objects.named("ada").exists()


@pytest.mark.parametrize("kind", ["account", "guest"])
def test_signing_in_leads_back_to_the_link_and_joins_once(client, kind):
    link, user = make_link(make_project(), kind), make_user(name="ada", password=NEWCOMER["password"])
    path = client.post("/sign-in/", NEWCOMER | {"next": link.get_absolute_url()}).url
    assert who(enter(path, enter(path, client))) == user
    assert uses(link) == 1


def test_a_manager_who_follows_their_own_link_stays_one(client):
    link = make_link(make_project(), "guest")
    client.force_login(link.project.owner)
    enter(link.get_absolute_url(), client)
    assert (link.project.members.get().role, uses(link)) == ("manager", 0)


def test_two_guests_behind_one_address_are_two_workers():
    link = make_link(make_project(), "guest", max_uses=2)
    assert len({who(enter(link.get_absolute_url())) for _ in range(2)}) == 2
    assert "Every place" in refusal(Client().post(link.get_absolute_url()))


@pytest.mark.django_db(transaction=True)
def test_a_rush_never_passes_the_cap():
    link = make_link(make_project(), "guest", max_uses=3)

    def rush(_):
        try:
            return Client().post(link.get_absolute_url()).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(rush, range(8))) == [302] * 3 + [403] * 5
    assert link.members.count() == 3


def test_a_guest_resumes_by_any_guest_link_and_stays_paused():
    link = make_link(make_project(), "guest", max_uses=1)
    client = enter(link.get_absolute_url())
    guest = who(client)
    workers.pause(member=link.members.get(), reason="Only guessing", by=None)
    for again in (link, make_link(link.project, "guest")):
        sign_out(client)
        assert client.get(f"/projects/{link.project_id}/work/").url == link.get_absolute_url()
        assert who(enter(again.get_absolute_url(), client)) == guest
    assert hand(guest, link.project).state == "paused"


def test_one_browser_is_a_guest_in_two_projects():
    first, second = (make_link(make_project(), "guest").get_absolute_url() for _ in range(2))
    client = enter(first)
    guest = who(client)
    assert who(enter(second, client)) != guest
    assert who(enter(first, client)) == guest


def test_an_unsigned_cookie_opens_nothing():
    link = make_link(make_project(), "guest")
    guest, other = who(enter(link.get_absolute_url())), Client()
    other.cookies[f"guest_{link.project_id}"] = guest.username
    assert who(enter(link.get_absolute_url(), other)) != guest


@pytest.mark.parametrize("kind", JoinLink.Kind.values)
def test_a_removed_member_stays_out(kind):
    link = make_link(make_project(), kind)
    client = enter(study_path(link), data=NEWCOMER)
    remove_member(member=link.members.get(), by=link.project.owner)
    assert "no longer" in refusal(client.post(study_path(link)))
    if kind != "account":
        sign_out(client)
        assert "no longer" in refusal(client.post(study_path(link)))
    assert link.members.get().removed


@pytest.mark.parametrize("kind", JoinLink.Kind.values)
@pytest.mark.parametrize(
    ("change", "word"),
    [({"revoked": True}, "withdrawn"), ({"expires_at": timezone.now() - timedelta(1)}, "expired")],
)
def test_a_closed_link_says_why(client, kind, change, word):
    link = make_link(make_project(), kind, **change)
    assert word in refusal(client.get(study_path(link)))
    assert word in refusal(client.post(study_path(link), NEWCOMER))
    assert not link.members.exists()


def test_links_end_with_their_project(client):
    link = make_link(make_project(), "guest")
    steering.set_status(project=link.project, status="archived", by=link.project.owner)
    assert "ended" in refusal(client.post(link.get_absolute_url()))
    steering.set_status(project=link.project, status="deleted", by=link.project.owner)
    assert client.get(link.get_absolute_url()).status_code == 404
    assert client.get("/join/unknown/").status_code == 404


def test_joining_is_rate_limited(monkeypatch):
    monkeypatch.setattr(join_page, "TRIES", 2)
    path = make_link(make_project(), "guest").get_absolute_url()
    assert [Client().post(path).status_code for _ in range(3)] == [302, 302, 429]


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("", "does not carry"),
        ("PROLIFIC_PID=a,b", "does not carry"),
        ("PROLIFIC_PID=%00", "does not carry"),
        ("PROLIFIC_PID={{%PROLIFIC_PID%}}", "placeholders"),
        ("PROLIFIC_PID=%7B%7B%25PROLIFIC_PID%25%7D%7D", "placeholders"),
        (f"PROLIFIC_PID={PID}&SESSION_ID={{{{%SESSION_ID%}}}}", "placeholders"),
    ],
)
def test_a_study_link_needs_a_real_participant(client, query, word):
    link = make_link(make_project(), "prolific")
    assert word in refusal(client.post(f"{link.get_absolute_url()}?{query}"))


def test_a_participant_resumes_in_another_browser_while_the_link_is_valid():
    link = make_link(make_project(), "prolific", max_uses=1)
    first = enter(study_path(link))
    assert who(enter(study_path(link, PID.upper()))) == who(first)
    assert link.members.values_list("name", "outside_id").get() == (PID, PID)
    JoinLink.objects.update(revoked=True)
    assert "withdrawn" in refusal(Client().post(study_path(link)))
    sign_out(first)
    enter(first.get(f"/projects/{link.project_id}/work/").url, first)


@pytest.mark.parametrize("gain", ["password", "project role", "site role"])
def test_a_participant_id_never_opens_more_than_a_guest(gain):
    link = make_link(make_project(), "prolific")
    client = enter(study_path(link))
    user = who(client)
    sign_out(client)
    if gain == "password":
        user.set_password("a long password")
    user.role = "admin" if gain == "site role" else "worker"
    user.save()
    link.members.update(role="reviewer" if gain == "project role" else "worker")
    for browser in (client, Client()):
        assert "sign in" in refusal(browser.post(study_path(link)))
        assert "_auth_user_id" not in browser.session


def test_the_completion_code_comes_only_after_the_quota():
    link = make_link(make_project(), "prolific", quota=2)
    project, client = link.project, enter(study_path(link))
    work(who(client), project, limit=1)
    assert completion(client, project)["code"] == ""
    assert "FINISHED" not in client.get(f"/projects/{project.pk}/work/").text
    work(who(client), project)
    workers.pause(member=link.members.get(), reason="Too late to matter", by=None)
    assert (
        completion(client, project)["address"] == "https://app.prolific.com/submissions/complete?cc=FINISHED"
    )


def test_a_later_study_brings_its_own_quota_and_code():
    first = make_link(make_project(items=9), "prolific", quota=2)
    second = make_link(first.project, "prolific", quota=3, completion_code="AGAIN")
    for link, given, code in [(first, 2, "FINISHED"), (second, 3, "AGAIN"), (first, 0, "AGAIN")]:
        client = enter(study_path(link))
        assert len(work(who(client), link.project)) == given
        assert completion(client, link.project)["code"] == code


def test_a_paused_participant_is_screened_out():
    link = make_link(make_project(), "prolific", quota=2)
    client = enter(study_path(link))
    workers.pause(member=link.members.get(), reason="Failed the entry test", by=None)
    assert completion(client, link.project)["code"] == "SCREENED"


def test_running_out_of_items_completes_the_study_but_skipping_them_all_does_not():
    link = make_link(make_project(), "prolific", quota=50)
    project, keen, idle = link.project, enter(study_path(link)), enter(study_path(link, "b" * 24))
    while cards := hand(who(idle), project).cards:
        answers.skip(user=who(idle), project_id=project.pk, key=cards[0].key)
    work(who(keen), project)
    assert completion(keen, project)["code"] == "FINISHED"
    assert completion(idle, project)["code"] == ""
    assert "return the study" in completion(idle, project)["note"]


def test_nobody_is_kept_waiting_for_long():
    link = make_link(make_project(), "prolific", quota=3)
    client = enter(study_path(link))
    work(who(client), link.project, limit=1)
    steering.set_status(project=link.project, status="paused", by=link.project.owner)
    assert completion(client, link.project)["code"] == ""
    link.members.update(answered_at=timezone.now() - timedelta(minutes=3))
    assert completion(client, link.project)["code"] == "FINISHED"


def test_those_who_have_met_their_quota_or_lost_their_account_cannot_finish_a_project():
    project = make_project(items=3, overlap=1)
    finished, gone = join(project), join(project)
    project.members.filter(user=finished).update(quota=1)
    work(finished, project)
    assert not lacks_workers(project, progress_of(project))
    set_active(user=gone, active=False, by=None)
    assert lacks_workers(project, progress_of(project))


def test_a_guest_of_two_projects_is_led_back_to_the_first():
    first, second = (make_link(make_project(), "guest") for _ in range(2))
    client = enter(second.get_absolute_url(), enter(first.get_absolute_url()))
    assert client.get(f"/projects/{first.project_id}/work/").url == first.get_absolute_url()
    assert who(enter(first.get_absolute_url(), client)) == first.members.get().user
