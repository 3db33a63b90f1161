"""Results, workers, runs and review through the API."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.calling import Caller
from tests.support.crowds import dogs_with_a_wrong_majority, scenes
from tests.support.making import HUSKY, PUG, join, make_project, refit
from tests.support.uploading import fetch_rows

pytestmark = pytest.mark.django_db


@pytest.fixture
def project():
    return dogs_with_a_wrong_majority()


@pytest.fixture
def api(project):
    return Caller(project.owner, project)


def test_results_agree_with_the_download_and_take_its_filters(project, api):
    for query in ({}, {"label": "pug"}, {"feature:hair": "Long"}, {"differs": "1"}, {"q": "item-2"}):
        rows = api.rows("results/?" + "&".join(f"{name}={value}" for name, value in query.items()))
        wanted = [(row["item"], row["label"]) for row in fetch_rows(project, "results.csv", **query)]
        assert [(row["item"]["ref"], row["values"]["breed"]) for row in rows] == wanted != []
    confidences = [row["confidence"] for row in api.rows("results/?order=doubtful")]
    assert confidences == sorted(confidences)
    assert api("GET", "results/?label=Poodle", expect=400)["field"] == "label"
    assert api("GET", "results/?lable=Pug", expect=400)["field"] == "lable"


def test_pages_hold_each_row_once(api):
    path, refs = "results/?page_size=7", []
    while path:
        page = api("GET", path)
        refs += [row["item"]["ref"] for row in page["results"]]
        path = page["next"] and page["next"].partition(api.base)[2]
    assert (page["count"], refs) == (30, [f"item-{n}" for n in range(30)])
    api("GET", "results/?page=2", expect=404)
    assert api("GET", "results/?page_size=1001", expect=400)["field"] == "page_size"


def test_a_list_costs_the_same_queries_whatever_its_length(project, api):
    member, item = project.members.get(name="ann").pk, project.items.get(ref="item-1").pk
    api("POST", "audit/", {"size": 5}, expect=201)
    for pk in project.items.values_list("pk", flat=True)[:3]:
        api("PUT", f"decisions/{pk}/", {"values": PUG})
    paths = ["results", "review", "workers", "items", "log", "decisions", "audit/checks", "questions"]
    for path in [*paths, f"workers/{member}/answers", f"items/{item}/answers"]:
        counts = []
        for size in (1, 100):
            with CaptureQueriesContext(connection) as queries:
                assert min(size, 3) <= len(api.rows(f"{path}/?page_size={size}"))
            counts.append(len(queries))
        assert counts[0] == counts[1], path


def test_an_item_shows_its_answers_and_their_weights(project, api):
    item = project.items.get(ref="item-0").pk
    case, answers = api("GET", f"results/{item}/"), api.rows(f"items/{item}/answers/")
    assert case["result"]["values"] == PUG
    assert case["result"]["probabilities"]["breed"]["Pug"] > 0.5
    assert case["result"]["feature_confidence"].keys() == {"hair", "size"}
    assert {row["worker"]: row["values"]["breed"] for row in answers} == {
        "ann": "Pug",
        "dee": "Husky",
        "eve": "Husky",
    }
    weights = {row["worker"]: case["weights"][str(row["worker_id"])] for row in answers}
    assert weights["ann"] > weights["dee"]


def test_a_label_set_is_a_list():
    project = scenes()
    api = Caller(project.owner, project)
    assert [row["values"] for row in api.rows("results/?page_size=2")] == [
        {"tags": ["tree"]},
        {"tags": ["sky", "sun"]},
    ]
    assert len(api("GET", "labels/")["summary"]["labels"]) == 4


def test_workers_are_ranked_paused_and_excluded(project, api):
    ranked = api.rows("workers/?sort=-quality")
    assert {row["name"] for row in ranked[-2:]} == {"dee", "eve"}
    worst, answers = f"workers/{ranked[-1]['id']}/", api("GET", "progress/")["answers"]
    assert "Pug" in api("GET", worst)["measured"]["details"]["labels"]
    assert api("POST", f"{worst}pause/", {"reason": "Guessing"})["pause_reason"] == "Guessing"
    assert [row["id"] for row in api.rows("workers/?show=paused")] == [ranked[-1]["id"]]
    assert api("POST", f"{worst}resume/")["pause_reason"] == ""
    assert api("POST", f"{worst}exclude/")["excluded"]
    assert api("GET", "progress/")["answers"] == answers - 30
    assert not api("POST", f"{worst}restore/")["excluded"]
    assert api("GET", "progress/")["answers"] == answers


def test_progress_says_when_the_results_are_behind(project, api):
    assert api("GET", "progress/")["up_to_date"]
    api("PATCH", "", {"min_answers": 7})
    assert not api("GET", "progress/")["up_to_date"]
    run = api("POST", "runs/", expect=202)
    api("POST", "runs/", expect=409)
    refit(project)
    progress = api("GET", "progress/")
    assert progress["run"] == api("GET", f"runs/{run['id']}/") == api.rows("runs/?status=done")[0]
    assert (progress["up_to_date"], progress["open"], progress["lacks_workers"]) == (True, 30, True)
    assert progress["answers_needed"] >= 62


def test_a_project_without_a_run_has_empty_replies():
    project = make_project()
    api = Caller(project.owner, project)
    progress = api("GET", "progress/")
    assert (progress["run"], progress["answers_needed"], progress["open"]) == (None, None, 3)
    assert api.rows("results/?label=Pug") == api.rows("review/") == []
    assert api("GET", f"results/{project.items.first().pk}/")["result"] is None


def test_a_decision_fixes_a_result_until_it_is_undone(project):
    api = Caller(join(project, "reviewer"), project)
    item = api.rows("review/")[0]["item"]["id"]
    api("PUT", f"decisions/{item}/", {"values": {"breed": "Poodle"}}, expect=400)
    decision = api("PUT", f"decisions/{item}/", {"values": HUSKY})
    assert api.rows("decisions/") == [decision]
    assert item not in [row["item"]["id"] for row in api.rows("review/")]
    refit(project)
    result = api("GET", f"results/{item}/")["result"]
    assert (result["values"], result["known"]) == (HUSKY, True)
    api("DELETE", f"decisions/{item}/", expect=204)
    assert api.rows("decisions/") == []


def test_an_audit_is_blind_and_measures_the_results(api):
    assert api("POST", "audit/", {"size": 2}, expect=201) == {"drawn": 2, "left": 2, "measured": None}
    check = api.rows("audit/checks/?judged=false")[0]
    assert check["values"] is None
    right = api("GET", f"results/{check['item']['id']}/")["result"]["values"]
    assert api("PUT", f"audit/checks/{check['id']}/", {"values": right})["values"] == right
    audit = api("GET", "audit/")
    assert (audit["left"], audit["measured"]["count"], audit["measured"]["score"]) == (1, 1, 1)
    api("DELETE", f"audit/checks/{check['id']}/", expect=204)
    assert api.rows("audit/checks/?judged=true") == []
