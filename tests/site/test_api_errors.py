"""Bad requests get the one error shape, and change nothing."""

import pytest
from django.test import Client

from crowdsite.labeling import steering
from tests.support.calling import Caller
from tests.support.making import PUG, hand, join, make_project

pytestmark = pytest.mark.django_db


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def api(project):
    return Caller(project.owner, project)


def test_a_bad_settings_body_names_its_fault(api):
    before = api("GET")
    for body, field in [
        ({"name": "New", "max_anwsers": 3}, "max_anwsers"),
        ({"status": "paused"}, "status"),
        ({"\ud800": 1}, "\\ud800"),
        ({"name": "a\0b"}, "name"),
        ({"instructions": "\udc00"}, "instructions"),
        ({"budget": 10**30}, "budget"),
        ({"price": 1e300}, "price"),
        ({"pass_mark": "NaN"}, "pass_mark"),
        ({"currency": "=1"}, "currency"),
        ({"method": "guess"}, "method"),
        (b'{"pass_mark": 1e999}', "pass_mark"),
        (b'{"pass_mark": NaN}', None),
        (b'{"budget": ' + b"9" * 5000 + b"}", None),
        (b'{"name": "New"', None),
        (b"\xff\xfe", None),
        (b"null", None),
        (b"[]", None),
    ]:
        assert api("PATCH", "", body, expect=400)["field"] == field, body
    assert api("GET") == before


def test_a_nested_fault_is_named_by_its_path(project):
    questions = [
        {"name": "a", "kind": "category", "options": ["x"]},
        {"name": "b", "kind": "feature", "opts": []},
    ]
    error = Caller(project.owner)("POST", "projects/", {"name": "N", "questions": questions}, expect=400)
    assert (error["code"], error["field"]) == ("invalid", "questions.1.opts")


@pytest.mark.parametrize("depth", [21, 900, 100_000])
def test_deep_nesting_is_refused(api, depth):
    for path in ("items/", "answers/"):
        assert "nested" in api("POST", path, b"[" * depth + b"]" * depth, expect=400)["message"]


def test_a_large_body_is_refused_unless_the_call_takes_bulk(api):
    padding = b" " * 2**20
    assert api("POST", "answers/", b"{}" + padding, expect=413)["code"] == "too_large"
    api("POST", "items/", b'[{"text": "New"}]' + padding, expect=201)
    claimed = api.client.post(f"{api.base}items/", "[]", "application/json", CONTENT_LENGTH=str(2**27))
    assert (claimed.status_code, claimed.json()["error"]["code"]) == (413, "too_large")


def test_a_body_without_a_length_is_not_taken_for_an_empty_one(api):
    response = api.client.generic("PATCH", api.base, headers={"Transfer-Encoding": "chunked"})
    assert response.json()["error"]["code"] == "length_required"


def test_wrong_addresses_methods_and_types(api):
    for path in ("nothing/", "publish", f"items/{10**30}/", f"results/{2**63}/", "results.exe"):
        assert api("GET", path, expect=404)["code"] == "not_found"
    assert api("PUT", expect=405)["code"] == "wrong_method"
    assert api("GET", "items/?q=a%00", expect=400)["field"] == "q"
    assert (
        api.client.post(f"{api.base}members/", {"username": "x"}).json()["error"]["code"]
        == "wrong_content_type"
    )
    assert api.client.get(api.base, headers={"Accept": "text/html"}).json()["name"] == "Dogs"
    assert Client().get(api.base).json()["error"]["code"] == "unauthenticated"


def test_a_workers_odd_text_is_refused(project):
    worker = join(project)
    api, key = Caller(worker, project), hand(worker, project).cards[0].key
    for odd in ("\0", "\ud800"):
        api("POST", "answers/", {"item": odd, "values": PUG}, expect=404)
        api("POST", "answers/", {"item": key, "values": {"breed": odd}}, expect=400)
        api("POST", "skips/", {"item": key, "reason": odd}, expect=400)
    api("POST", "answers/", {"item": key, "values": PUG, "seconds": 10**400}, expect=201)


def test_odd_text_in_items_and_gold_is_no_crash(api):
    for odd in ("\0", "\ud800"):
        records = [{"ref": f"a{odd}", "text": odd, odd: [odd]}, {"text": f"Fine {ord(odd)}"}]
        response = api.client.post(f"{api.base}items/", records, "application/json")
        assert response.status_code in (201, 400)
        api("POST", "gold/", [{"item": "item-0", "values": {odd: odd}}], expect=400)
    assert api.rows("items/")


def test_a_crash_has_the_same_shape_and_tells_nothing(api, monkeypatch):
    monkeypatch.setattr(steering, "publish", lambda **_: {}["secret"])
    api.client.raise_request_exception = False
    assert "secret" not in api("POST", "publish/", expect=500)["message"]


def test_a_session_needs_its_csrf_token(project, api):
    client = Client(enforce_csrf_checks=True)
    client.force_login(project.owner)
    assert client.post(f"{api.base}pause/").json()["error"]["code"] == "forbidden"
