import re

import pytest
from django.apps import apps
from django.contrib.admin.models import CHANGE
from django.contrib.admin.models import LogEntry as AdminEntry
from django.test import Client

from crowdsite.accounts import users
from crowdsite.accounts.models import Invitation, SignInLink, User
from crowdsite.labeling import workers
from crowdsite.projects.models import Member
from tests.support.making import PUG, hand, join, make_project, make_user, refit, results, work

pytestmark = pytest.mark.django_db
PASSWORD, NEW = "plum harbour lantern", "a wholly new phrase"


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def shown_once(response):
    return re.search(r'readonly value="([^"]+)"', response.text)[1]


def test_an_account_made_by_link_sets_a_password_and_then_needs_it():
    user = make_user()
    client, elsewhere = client_of(user), client_of(user)
    assert client.post("/account/password/", {"password": PASSWORD}).url == "/account/"
    assert elsewhere.get("/account/").status_code == 302
    for path, data in [("password", {"password": NEW}), ("email", {"email": "a@example.org"})]:
        assert "not your current" in client.post(f"/account/{path}/", data | {"current": "no"}).text
    client.post("/account/email/", {"email": "b@example.org", "current": PASSWORD})
    user.refresh_from_db()
    assert (user.check_password(PASSWORD), user.email) == (True, "b@example.org")


def test_a_token_is_shown_once_and_revoked_only_by_its_holder():
    user = make_user()
    client = client_of(user)
    secret = shown_once(client.post("/account/tokens/", {"name": "script"}))
    assert secret not in client.get("/account/").text
    revoke = f"/account/tokens/{user.tokens.get().pk}/revoke/"
    assert client_of(make_user()).post(revoke).status_code == 404
    assert users.user_for_token(secret) == user
    client.post(revoke)
    assert users.user_for_token(secret) is None


def test_a_prolific_id_is_not_enough_to_take_or_erase_an_account():
    guest = join(make_project(), is_guest=True)
    guest.memberships.update(outside_id="5f00aa")
    client, data = client_of(guest), {"password": NEW, "confirm": "erase"}
    assert "came from Prolific" in client.get("/account/").text
    paths = ["password", "email", "tokens", "erase"]
    assert {client.post(f"/account/{path}/", data).status_code for path in paths} == {403}


def test_erasing_leaves_the_answers_and_no_trace_of_the_person():
    project, admin = make_project(overlap=1), make_user("admin")
    user = join(project, name="zelda", email="z.q@example.org")
    member = user.memberships.get()
    Member.objects.filter(pk=member.pk).update(outside_id="5f00aa")
    work(user, project, limit=1)
    workers.pause(member=member, reason="Zelda (5f00aa) asked for a break", by=admin)
    workers.resume(member=member, by=admin)
    assert hand(user, project).cards
    AdminEntry.objects.log_actions(admin.pk, [user, member], CHANGE)
    client, erase = client_of(admin), f"/site/users/{user.pk}/erase/"
    assert "zelda" in client.get("/site/users/?q=5F00AA").text
    assert "does not match" in client.post(erase, {"confirm": "someone"}).text
    assert client.post(erase, {"confirm": "zelda"}).url == "/site/users/"
    stored = repr([list(model._base_manager.values()) for model in apps.get_models()]).lower()
    assert [trace for trace in ["zelda", "z.q@", "5f00aa"] if trace in stored] == []
    assert project.answers.get().member.name.startswith("erased-")
    assert len(work(join(project), project)) == 2
    refit(project)
    assert list(results(project).values()) == [PUG] * 3


def test_a_worker_erases_their_own_account_but_an_owner_hands_over_first():
    project = make_project()
    heir, owner = join(project, "manager", password=PASSWORD), client_of(project.owner)
    assert "Hand over" in owner.post("/account/erase/", {"confirm": "erase"}).text
    handover = f"/projects/{project.pk}/people/{heir.memberships.get().pk}/owner/"
    assert client_of(heir).post(handover).status_code == 403
    owner.post(handover)
    assert owner.post("/account/erase/", {"confirm": "Erase"}).url == "/sign-in/"
    assert list(User.objects.all()) == [heir]


def test_the_last_admin_stays():
    admin = make_user("admin", "root")
    client = client_of(admin)
    for path in ["role", "deactivate", "erase"]:
        data = {"role": "worker", "confirm": "root"}
        assert "at least one admin" in client.post(f"/site/users/{admin.pk}/{path}/", data, follow=True).text
    assert User.objects.get().is_admin


def test_an_admin_invites_resets_and_revokes():
    client, user = client_of(make_user("admin")), make_user()
    invitation = shown_once(client.post("/site/users/invitations/", {"role": "requester"}))
    reset = shown_once(client.post(f"/site/users/{user.pk}/reset/"))
    assert [Client().get(link).status_code for link in (invitation, reset)] == [200, 200]
    client.post("/site/users/invitations/", {"role": "emperor"})
    client.post(f"/site/users/invitations/{Invitation.objects.get().pk}/revoke/")
    client.post(f"/site/users/links/{SignInLink.objects.get().pk}/revoke/")
    assert [Client().get(link).status_code for link in (invitation, reset)] == [404, 404]
    assert "Invitation revoked" in client.get("/site/log/").text


def test_deactivating_closes_every_way_in():
    client, user = client_of(make_user("admin")), make_user(password=PASSWORD)
    session, token = client_of(user), users.issue_token(user=user)
    link = shown_once(client.post(f"/site/users/{user.pk}/link/"))
    client.post(f"/site/users/{user.pk}/deactivate/")
    assert (session.get("/").status_code, Client().get(link).status_code) == (302, 404)
    assert users.user_for_token(token) is None
    assert not Client().login(username=user.username, password=PASSWORD)
    client.post(f"/site/users/{user.pk}/reactivate/")
    assert Client().login(username=user.username, password=PASSWORD)


def test_only_admins_open_the_sites_pages():
    user = make_user("requester")
    actions = ["", "role/", "deactivate/", "reactivate/", "reset/", "link/", "erase/"]
    paths = ["log/", "users/", "users/invitations/", "users/invitations/1/revoke/", "users/links/1/revoke/"]
    client = client_of(user)
    for path in paths + [f"users/{user.pk}/{action}" for action in actions]:
        assert client.post(f"/site/{path}", {"role": "admin"}).status_code == 403
        assert Client().post(f"/site/{path}").url.startswith("/sign-in/")
