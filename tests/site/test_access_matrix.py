"""Every route, with every method, as every kind of visitor. The rules are in support/access_rules.py."""

import json
import os
import re
from collections import Counter

import pytest
from django.core.handlers.base import BaseHandler
from django.db import connection, transaction
from django.test import Client, RequestFactory
from django.urls import get_resolver

from crowdsite.accounts import links
from crowdsite.accounts.models import Invitation
from crowdsite.accounts.users import issue_token, set_active
from crowdsite.consensus.deleting import delete_project
from crowdsite.labeling.leaving import dismiss
from crowdsite.labeling.truths import NewTruth, set_truths
from crowdsite.projects.schema import schema_of
from tests.support.access_rules import ANYONE, REVIEWERS, RULES, WORKERS
from tests.support.furnished import PRIVATE, furnished_project
from tests.support.making import HUSKY, PUG, join, make_project, make_user
from tests.support.uploading import client_of, picture, run_import
from tests.support.working import picture_project

pytestmark = pytest.mark.django_db
METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
ADMIN = "admin/"
THOROUGH = bool(os.environ.get("CROWDSITE_TESTS_THOROUGH"))
# An admin passes every guard, and so shows whether a route takes a method that its rule does not list.
TRY_EVERY_METHOD = ANYONE if THOROUGH else {"stranger", "admin"}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, route)
        else:
            route = re.sub(r"\^?\(\?P<(\w+)>.*?\)|<\w+:(\w+)>", lambda m: f"{{{m[1] or m[2]}}}", route)
            route = route.replace("api/v1/projects/{project_id}/", "A/").replace(
                "projects/{project_id}/", "P/"
            )
            yield route.removesuffix("$") or "/"


class World:
    """Requests pass through all middleware, but not the test client, which would triple their cost."""

    def __init__(self):
        self.made = made = furnished_project()
        self.other = make_project()
        self.people = made.people | {"outsider": self.other.owner, "admin": make_user("admin")}
        self.cookies = {
            name: client_of(user).cookies.output(attrs=[], header="", sep=";")
            for name, user in self.people.items()
        }
        self.tokens = {name: issue_token(user=user) for name, user in self.people.items()}
        spare, admin = make_user(name=f"{PRIVATE}-spare"), self.people["admin"]
        self.parts = made.parts | {"user_id": spare.pk, "action": "pause", "kind": "items"}
        self.parts |= {"name": "answers", "ending": "csv"}
        codes = {
            "enter": links.new_sign_in_path(user=make_user()),
            "reset": links.new_sign_in_path(user=make_user(), resets_password=True),
            "invitation": links.new_invitation_path(role="worker", by=admin),
            "join": made.link.get_absolute_url(),
        }
        links.new_sign_in_path(user=spare)
        self.parts_of = {
            f"{name}/{{code}}/": {"code": path.split("/")[2]} for name, path in codes.items()
        } | {
            "site/users/invitations/{pk}/revoke/": {"pk": Invitation.objects.get().pk},
            "site/users/links/{pk}/revoke/": {"pk": spare.sign_in_links.get().pk},
        }
        self.handler, self.requests = BaseHandler(), RequestFactory()
        self.handler.load_middleware()

    def ask(self, who, method, route, **parts):
        """Whatever it changes is taken back."""
        full = re.sub("^P/", "projects/{project_id}/", re.sub("^A/", "api/v1/projects/{project_id}/", route))
        path = "/" + full.lstrip("/").format(**self.parts | self.parts_of.get(route, {}) | parts)
        headers, body, kind = {}, "", "application/x-www-form-urlencoded"
        if path.startswith("/api/"):
            kind = "application/json"
            headers = {"Authorization": f"Bearer {self.tokens[who]}"} if who in self.tokens else {}
            if method != "GET" and route.startswith(("A/answers/", "A/skips/")):
                body = json.dumps({"item": self.parts["key"], "values": PUG})
            elif method == "PUT":
                body = json.dumps({"values": PUG})
        elif who in self.cookies:
            headers = {"Cookie": self.cookies[who]}
        request = self.requests.generic(method, path, body, kind, headers=headers)
        request._dont_enforce_csrf_checks = True
        statements = []

        def note(execute, sql, *rest):
            statements.append(sql)
            return execute(sql, *rest)

        with transaction.atomic(), connection.execute_wrapper(note):
            response = self.handler.get_response(request)
            response.body = b"".join(response) if response.streaming else response.content
            transaction.set_rollback(True)
        if file := getattr(response, "file_to_stream", None):
            file.close()
        response.wrote = any(sql.startswith(("INSERT", "UPDATE", "DELETE")) for sql in statements)
        return response


@pytest.fixture
def world(settings):
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.signed_cookies"  # a query less each time
    return World()


def outcome(response):
    status = response.status_code
    if status == 401 or response.get("Location", "").startswith(("/sign-in/?", "/admin/login/")):
        return "sign in"
    return {403: "forbidden", 404: "missing", 405: "wrong method"}.get(
        status, "crash" if status >= 500 else "let in"
    )


def refusals_for(who, route):
    """Someone outside a project may not learn that it exists."""
    if who == "stranger":
        return {"sign in", "missing"} if route == "api/v1/" else {"sign in"}
    if who == "outsider" and re.match(r"[PA]/|media/|.*\{import_id", route):
        return {"missing"}
    return {"sign in"} if route == "metrics" else {"forbidden", "missing"}


def test_every_route_has_a_rule_and_every_rule_a_route():
    found = Counter(route for route in routes() if not route.startswith(ADMIN))
    assert sorted(found.keys() - RULES.keys()) == [], (
        "State who may use these in tests/support/access_rules.py"
    )
    assert sorted(RULES.keys() - found.keys()) == []
    assert max(found.values()) == 1


@pytest.mark.parametrize("who", sorted(ANYONE))
def test_each_visitor_gets_what_the_rules_say(world, who):
    faults = []
    for route, rule in RULES.items():
        for method in METHODS if who in TRY_EVERY_METHOD else rule:
            response = world.ask(who, method, route)
            if who in rule.get(method, ()):
                expected = {"let in"}
            else:
                expected = refusals_for(who, route) | ({"wrong method"} if method not in rule else set())
                if method == "HEAD" and who in rule.get("GET", ()):
                    expected = {"let in", "wrong method"}
                elif method == "OPTIONS" and route == "sign-out/":
                    expected = {"let in"}  # Django's view lists its methods
            if outcome(response) not in expected or (response.wrote and "let in" not in expected):
                faults.append(
                    f"{method} {route}: {response.status_code}, wrote {response.wrote}, not {expected}"
                )
            if who not in REVIEWERS and PRIVATE.encode() in response.body + response.serialize_headers():
                faults.append(f"{method} {route} leaks")
    assert not faults, "\n".join(faults)


def test_looking_changes_nothing(world):
    """A GET has no protection against other sites. Only a sign-in link and the log of downloads write."""
    wrote = {
        route for route, rule in RULES.items() if "GET" in rule and world.ask("owner", "GET", route).wrote
    }
    assert wrote == {"enter/{code}/", "P/data/{name}.{ending}", "A/{name}.{ending}"}


def test_ones_own_project_opens_nothing_of_anothers(world):
    for route, rule in RULES.items():
        if re.match(r"[PA]/.*\{(\w+_id|key)\}", route):
            for method in rule:
                response = world.ask("outsider", method, route, project_id=world.other.pk)
                # A call may check its body before it looks the thing up.
                assert response.status_code in ((404,) if method in ("GET", "DELETE") else (400, 404)), route
                assert not response.wrote, route


@pytest.mark.parametrize("ending", ["removed", "deactivated", "project deleted"])
def test_access_ends_at_once(world, ending):
    project, reviewer = world.made.project, world.people["reviewer"]
    if ending == "removed":
        dismiss(member=project.members.get(user=reviewer), by=project.owner)
    elif ending == "deactivated":
        set_active(user=reviewer, active=False, by=None)
    else:
        delete_project(project=project, by=project.owner)
    for route, rule in RULES.items():
        for method, people in rule.items():
            if "reviewer" in people and people <= WORKERS:
                assert outcome(world.ask("reviewer", method, route)) in ("missing", "sign in"), route


def test_djangos_admin_is_for_admins_alone(world):
    """Its tables share their views, so one table gets every method and the others get GET."""
    parts = {"object_id": world.parts["user_id"], "content_type_id": 1, "app_label": "accounts", "url": "x/"}
    found = [route for route in routes() if route.startswith(ADMIN)]
    assert len(found) > 100
    for route in found:
        is_another_table = re.match(r"admin/(?!r/|accounts/user/|password_change/)\w+/\w+/", route)
        for who in ["stranger", "owner"] if is_another_table and not THOROUGH else sorted(ANYONE - {"admin"}):
            for method in ["GET"] if is_another_table else METHODS:
                response = world.ask(who, method, route, **parts)
                to_index = route == "admin/logout/" and response.get("Location") == "/admin/"
                assert to_index or outcome(response) in ("sign in", "forbidden", "wrong method"), (
                    who,
                    method,
                    route,
                )
                assert not response.wrote
    assert PRIVATE.encode() in world.ask("admin", "GET", "admin/projects/item/").body


def test_a_worker_sees_only_the_pictures_that_they_were_handed(world):
    project, worker = world.made.project, world.people["worker"]
    others = project.items.exclude(leases__member__user=worker).exclude(answers__member__user=worker)
    assert world.ask("worker", "GET", "media/items/{key}/", key=others[0].key).status_code == 404


def test_gold_and_others_answers_leave_no_trace_in_a_workers_replies():
    project = picture_project(items=12, overlap=3)
    gold, husky = list(project.items.order_by("pk")[:6]), schema_of(project).parse(HUSKY)
    truths = [NewTruth(item.pk, husky, PRIVATE) for item in gold]
    set_truths(project=project, truths=truths, use="gold", reviewed=False, by=project.owner)
    traces, api = {True: set(), False: set()}, f"/api/v1/projects/{project.pk}/"
    for values in (HUSKY, PUG):
        client = client_of(join(project))
        project.members.update(gold_share=0.5)
        cards = client.post(f"{api}next/").json()["items"]
        while cards:
            card = cards[0]
            replies = [
                client.get(card["image_url"]),
                client.post(f"{api}answers/", {"item": card["id"], "values": values}, "application/json"),
                client.put(
                    f"{api}answers/{card['id']}/", {"values": values | {"hair": None}}, "application/json"
                ),
            ]
            hand = replies[-1].json()
            cards = hand["items"]
            shape = [(reply.status_code, sorted(reply.headers)) for reply in replies]
            shape += [sorted(card), len(card["id"]), sorted(replies[1].json()), hand["stage"]]
            traces[card["id"] in [item.key for item in gold]].add(repr(shape))
            assert not re.search("(?i)gold|pug|husky|hush", replies[1].text + replies[2].text)
    assert traces[True] == traces[False]
    assert len(traces[True]) == 1


def test_an_upload_is_never_served_as_active_content():
    project, script = make_project(items=0), b"<script>alert(1)</script>"
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg">' + script + b"</svg>"
    files = {"page.png": script, "drawing.svg": drawing, "both.png": picture() + script}
    run_import(project, "items", files | {"both.html.gif": picture("blue", "GIF") + script})
    client = client_of(project.owner)
    assert sorted(project.items.values_list("ref", flat=True)) == ["both.html.gif", "both.png"]
    for item in project.items.all():
        for part in ("", "thumbnail/", "original/"):
            response = client.get(f"/media/items/{item.key}/{part}")
            body = b"".join(response)
            assert response["X-Content-Type-Options"] == "nosniff"
            assert "sandbox" in response["Content-Security-Policy"]
            if part == "original/":
                assert response["Content-Type"] == "application/octet-stream"
                assert response["Content-Disposition"].startswith("attachment")
            else:
                assert response["Content-Type"] in ("image/jpeg", "image/png", "image/webp")
                assert script not in body
        for folder in ("media", "static"):
            assert Client().get(f"/{folder}/{item.original}").status_code == 404
