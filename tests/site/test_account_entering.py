import re
from datetime import timedelta

import pytest
from django.test import Client, RequestFactory
from django.utils import timezone

from crowdsite.accounts import links, users
from crowdsite.accounts.models import Attempts, Invitation, SignInLink, User
from crowdsite.accounts.throttle import Throttled, throttle
from tests.support.making import import_answers, join, make_project, make_user, work

pytestmark = pytest.mark.django_db
PASSWORD = "plum harbour lantern"


def sign_in(client, username, password=PASSWORD, **more):
    return client.post("/sign-in/", {"username": username, "password": password} | more)


def signed_in(client):
    return client.get("/").status_code == 200


def test_signing_in_and_out(client):
    make_user(name="Ada", password=PASSWORD)
    assert client.get("/").url == "/sign-in/?next=/"
    assert "don’t match" in sign_in(client, "ada", "wrong").text
    assert sign_in(client, " ADA ", next="/account/").url == "/account/"
    assert client.get("/sign-out/").status_code == 405
    assert signed_in(client)
    client.post("/sign-out/")
    assert not signed_in(client)
    assert sign_in(client, "ada", next="https://elsewhere.example/").url == "/"


def test_only_failed_sign_ins_are_limited(client):
    make_user(name="ada", password=PASSWORD)
    make_user(name="bo", password=PASSWORD)
    assert {sign_in(Client(), "ada").status_code for _ in range(12)} == {302}
    assert {sign_in(client, name, "wrong").status_code for name in ["ada", "ADA "] * 5} == {200}
    refused = sign_in(client, "ada")
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 900
    assert sign_in(Client(), "bo").status_code == 302
    assert sign_in(Client(REMOTE_ADDR="192.0.2.7"), "ada").status_code == 302
    Attempts.objects.update(until=timezone.now())
    assert sign_in(client, "ada").status_code == 302


def test_an_ipv6_subscriber_is_one_visitor():
    def attempt(address):
        throttle(RequestFactory().get("/", REMOTE_ADDR=address), "x", limit=1, per=timedelta(minutes=1))

    for address in ["2001:db8::1", "2001:db8:0:1::1", "::ffff:192.0.2.1", "::ffff:192.0.2.2"]:
        attempt(address)
    with pytest.raises(Throttled):
        attempt("2001:db8::2")


def test_the_admin_has_no_door_of_its_own(client):
    make_user("admin", "root", password=PASSWORD)
    response = client.post("/admin/login/", {"username": "root", "password": PASSWORD})
    assert response.url.startswith("/sign-in/")
    assert not signed_in(client)
    client.force_login(make_user("requester"))
    assert client.get("/admin/", follow=True).status_code == 403


def test_a_sign_in_link_works_once_and_expires(client):
    user = make_user()
    path = links.new_sign_in_path(user=user)
    assert client.head(path).status_code == 405
    assert client.get(path).url == "/"
    assert signed_in(client)
    assert Client().get(path).status_code == 404
    path = links.new_sign_in_path(user=user)
    SignInLink.objects.update(expires_at=timezone.now())
    assert Client().get(path).status_code == 404


def test_the_first_admin_survives_a_bad_try(client):
    path = links.first_admin_path()
    assert "too common" in client.post(path, {"username": "root", "password": "password"}).text
    assert client.post(path, {"username": "root", "password": PASSWORD}).url == "/"
    assert User.objects.get().is_admin
    assert signed_in(client)
    assert Client().get(path).status_code == 404
    assert links.first_admin_path() is None


def test_an_invitation_ends_with_time_or_with_its_inviters_role(client):
    admin, other = make_user("admin"), make_user("admin")
    path = links.new_invitation_path(role="requester", by=admin)
    assert "is taken" in client.post(path, {"username": other.username.upper(), "password": PASSWORD}).text
    users.set_role(user=admin, role="worker", by=other)
    assert client.get(path).status_code == 404
    path = links.new_invitation_path(role="requester", by=other)
    Invitation.objects.update(expires_at=timezone.now())
    assert client.get(path).status_code == 404


def test_a_password_is_reset_by_mail(client, settings, mailoutbox):
    settings.EMAIL_HOST = "mail.example"
    user, elsewhere = make_user(name="ada", password=PASSWORD, email="ada@example.org"), Client()
    elsewhere.force_login(user)
    for given in ["nobody@example.org", "ADA@example.org", "ada"]:
        assert "on its way" in client.post("/reset/", {"name_or_email": given}, follow=True).text
    first, second = (re.search(r"/reset/\w+/", mail.body)[0] for mail in mailoutbox)
    assert client.get(first.replace("reset", "enter")).status_code == 404
    assert client.get(first).status_code == 200
    assert "too short" in client.post(first, {"password": "x"}).text
    assert client.post(first, {"password": "a wholly new phrase"}).url == "/"
    assert [Client().get(path).status_code for path in (first, second)] == [404, 404]
    assert not signed_in(elsewhere)
    assert sign_in(Client(), "ada", "a wholly new phrase").status_code == 302


def test_one_mailbox_is_not_flooded(client, settings, mailoutbox):
    settings.EMAIL_HOST = "mail.example"
    make_user(name="ada", email="ada@example.org")
    statuses = [client.post("/reset/", {"name_or_email": "ada"}).status_code for _ in range(11)]
    assert statuses == [302] * 10 + [429]
    assert len(mailoutbox) == links.MOST_OPEN_RESETS


def test_without_mail_the_page_points_to_an_admin(client, mailoutbox):
    make_user(name="ada", email="ada@example.org")
    assert "Ask an admin" in client.post("/reset/", {"name_or_email": "ada"}).text
    assert not mailoutbox


def test_home_shows_each_role_its_own_projects(client, django_assert_max_num_queries):
    dogs, _ = make_project(overlap=1), make_project(name="Cats")
    worker = join(dogs)
    work(worker, dogs, limit=1)
    import_answers(dogs, [("item-0", "outsider", {"breed": "Pug"})])
    client.force_login(worker)
    text = client.get("/").text
    assert f"/projects/{dogs.pk}/work/" in text
    assert not any(word in text for word in ["Cats", "New project", "finished"])
    client.force_login(dogs.owner)
    text = client.get("/").text
    assert all(words in text for words in ["1 of 3 items finished", "2 answers", "/import/"])
    assert "Cats" not in text
    for _ in range(5):
        make_project(owner=dogs.owner)
    client.force_login(make_user("admin"))
    with django_assert_max_num_queries(7):
        assert "Cats" in client.get("/").text
