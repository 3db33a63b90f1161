"""Setting a project up through the API."""

import pytest
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from crowdsite.consensus import tasks
from crowdsite.consensus.models import Cloning
from tests.support.calling import Caller
from tests.support.making import PUG, join, make_project, make_user, work
from tests.support.uploading import as_upload, picture

pytestmark = pytest.mark.django_db
QUESTIONS = [{"name": "tags", "kind": "labels", "options": ["sky", "sun"]}]


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def api(project):
    return Caller(project.owner, project)


def option_ids(api):
    return {option["name"]: option["id"] for one in api.rows("questions/") for option in one["options"]}


def test_a_project_from_draft_to_deletion():
    api = Caller(make_user("requester"))
    made = api("POST", "projects/", {"name": "Sky", "questions": QUESTIONS, "max_answers": 4}, expect=201)
    here = f"projects/{made['id']}/"
    assert (made["status"], made["kind"], made["max_answers"]) == ("draft", "labels", 4)
    assert api.rows(f"{here}checklist/")[0]["state"] == "blocked"
    api("POST", f"{here}publish/", expect=400)
    api("POST", f"{here}pause/", expect=409)
    api("POST", f"{here}items/", [{"ref": "a", "text": "Blue"}], expect=201)
    steps = ["publish", "pause", "archive", "unarchive"]
    assert [api("POST", f"{here}{step}/")["status"] for step in steps] == [
        "live",
        "paused",
        "archived",
        "paused",
    ]
    changed = api("PATCH", here, {"price": "0.02", "budget": 50, "currency": "EUR"})
    assert (
        api("GET", here)
        == changed
        == made | {"status": "paused", "price": "0.0200", "budget": 50, "currency": "EUR"}
    )
    assert [entry["actor"] for entry in api.rows(f"{here}log/?action=project+live")] == [made["owner"]]
    api("DELETE", here, expect=204)
    api("GET", here, expect=404)
    assert api.rows("projects/") == []


def test_each_lists_their_own_projects_with_their_role(project):
    worker, other = join(project), make_project(name="Cats")
    assert [(row["id"], row["role"]) for row in Caller(worker).rows("projects/")] == [(project.pk, "worker")]
    admin = Caller(make_user("admin"))
    assert [row["id"] for row in admin.rows("projects/?q=cat&status=live")] == [other.pk]
    Caller(project.owner, project)("POST", "archive/")
    assert Caller(worker).rows("projects/") == []
    assert len(Caller(project.owner).rows("projects/?status=archived")) == 1


def test_a_clone_gets_its_items_in_the_background(project, api):
    clone = api("POST", "clone/", {"name": "Again", "with_items": True}, expect=201)
    progress = f"projects/{clone['id']}/progress/"
    assert Caller(project.owner)("GET", progress)["copying"]
    tasks.copy_items(Cloning.objects.get().pk)
    done = Caller(project.owner)("GET", progress)
    assert (done["copying"], done["items"], done["status"]) == (False, 3, "draft")


def test_questions_and_options_can_be_edited(project, api):
    feature = api("POST", "questions/", {"name": "ears", "kind": "feature", "options": ["Up"]}, expect=201)
    here = f"questions/{feature['id']}/"
    assert api("PATCH", here, {"name": "Ears"})["name"] == "Ears"
    api("POST", f"{here}options/", {"options": ["up", "Down", "Bent"]})
    assert [one["name"] for one in api("POST", f"{here}sort/")["options"]] == ["Bent", "Down", "Up"]
    ids = option_ids(api)
    api("PATCH", f"options/{ids['Up']}/", {"name": "Upright", "description": "Like a wolf", "place": 1})
    api("DELETE", f"options/{ids['Bent']}/", expect=204)
    shown = [(one["name"], one["description"]) for one in api("GET", here)["options"]]
    assert shown == [("Upright", "Like a wolf"), ("Down", "")]
    api("DELETE", here, expect=204)
    assert [one["name"] for one in api.rows("questions/")] == ["breed", "hair", "size"]


def test_a_used_option_can_only_be_retired_and_a_refused_change_changes_nothing(project, api):
    worker, pug = join(project), f"options/{option_ids(api)['Pug']}/"
    work(worker, project, limit=1)
    api("POST", "gold/", [{"item": "item-2", "values": PUG}], expect=201)
    api("DELETE", pug, expect=409)
    api("PATCH", pug, {"retired": True}, expect=409)
    api("PATCH", pug, {"retired": True, "release_gold": True, "name": "husky"}, expect=400)
    assert len(api.rows("gold/")) == 1

    def offered():
        return [one["name"] for one in Caller(worker, project)("GET", "task/")["questions"][0]["options"]]

    assert api("PATCH", pug, {"retired": True, "release_gold": True})["retired"]
    assert offered() == ["Husky", "Beagle"]
    api("PATCH", pug, {"retired": False})
    assert offered() == ["Pug", "Husky", "Beagle"]


def test_an_example_picture(api):
    here = f"options/{option_ids(api)['Pug']}/example/"

    def upload(content):
        body = encode_multipart(BOUNDARY, {"file": as_upload("pug.png", content)})
        return api.client.put(api.base + here, body, MULTIPART_CONTENT)

    assert upload(b"<svg/>").status_code == 400
    assert upload(picture()).json()["example_url"].endswith("/example/")
    api("DELETE", here, expect=204)
    assert api.rows("questions/")[0]["options"][0]["example_url"] is None


def test_hints(api):
    ids, here = option_ids(api), f"questions/{api.rows('questions/')[1]['id']}/hints/"
    hints = [
        {"category": ids["Pug"], "value": ids["Short"]},
        {"category": ids["Husky"], "value": ids["Long"]},
    ]
    api("POST", here, {"hints": hints}, expect=204)
    api("POST", here, {"hints": [{"category": ids["Pug"], "value": ids["Small"]}]}, expect=400)
    assert api.rows(here) == hints
    api("POST", here, {"hints": [{"category": ids["Pug"], "value": None}]}, expect=204)
    assert api.rows(here) == hints[1:]


def test_members_are_added_promoted_and_removed(project, api):
    ann = make_user(name="ann")
    assert api("POST", "members/", {"username": "nobody"}, expect=400)["field"] == "username"
    member = api("POST", "members/", {"username": "Ann", "role": "worker"}, expect=201)
    here = f"members/{member['id']}/"
    assert api("PATCH", here, {"role": "manager"})["role"] == "manager"
    Caller(ann, project)("POST", f"{here}hand-over/", expect=403)
    api("DELETE", here, expect=204)
    assert api.rows("members/?q=ann") == [member | {"role": "manager", "removed": True}]
    Caller(ann, project)("GET", expect=404)
    api("POST", f"{here}hand-over/", expect=204)
    assert Caller(ann, project)("GET")["owner"] == "ann"


def test_join_links(api, client):
    assert api("POST", "links/", {"kind": "prolific"}, expect=400)["field"] == "quota"
    study = api("POST", "links/", {"kind": "prolific", "quota": 5, "completion_code": "C1"}, expect=201)
    assert "/?PROLIFIC_PID={{%PROLIFIC_PID%}}" in study["url"]
    link = api("POST", "links/", {"kind": "guest"}, expect=201)
    assert client.get(link["url"]).status_code == 200
    api("DELETE", f"links/{link['id']}/", expect=204)
    assert [row["revoked"] for row in api.rows("links/")] == [False, True]


def test_tokens_are_shown_once_and_can_be_revoked(client):
    user = make_user()
    api = Caller(user)
    made = api("POST", "tokens/", {"name": "cron"}, expect=201)
    headers = {"Authorization": f"Bearer {made.pop('token')}"}
    assert api.rows("tokens/")[1] == made
    assert client.get("/api/v1/me/", headers=headers).json() == {"username": user.username, "role": "worker"}
    api("DELETE", f"tokens/{made['id']}/", expect=204)
    assert client.get("/api/v1/me/", headers=headers).status_code == 401
