from decimal import Decimal

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from crowdsite.labeling import answers
from crowdsite.transfer import payouts
from crowdsite.transfer.models import Import
from tests.support.making import PUG, hand, join, make_project, make_user, refit, work
from tests.support.uploading import as_upload, client_of, picture, run_import, work_on, zipped

pytestmark = pytest.mark.django_db

PAGES = ["", "items/", "gold/", "downloads/", "payouts/", "imports/{job}/"]
FILES = ["results.csv", "answers.xlsx", "workers.parquet", "gold.jsonl", "images.zip", "archive.zip"]
READS = [
    *(f"/projects/{{project}}/data/{path}" for path in [*PAGES, *FILES, "payouts/{payout}.csv"]),
    "/projects/{project}/data/imports/{job}/problems.csv",
    "/import/{job}/",
    *(
        f"/api/v1/projects/{{project}}/{path}"
        for path in [*FILES, "items/", "items/{item}/", "gold/", "imports/", "payouts/", "payouts/due/"]
    ),
    "/api/v1/projects/{project}/payouts/{payout}.txt",
    "/api/v1/imports/{job}/",
    "/api/v1/imports/{job}/problems/",
]
WRITES = [
    *(
        ("post", f"/projects/{{project}}/data/{path}")
        for path in [
            *("upload/items/", "imports/{job}/", "imports/{job}/files/", "gold/{item}/remove/"),
            *("items/{item}/withdraw/", "items/{item}/put-back/", "items/withdraw-duplicates/"),
            *("payouts/record/", "payouts/{payout}/undo/"),
        ]
    ),
    *(
        ("post", f"/api/v1/projects/{{project}}/{path}")
        for path in ["items/", "items/withdraw-duplicates/", "gold/", "imports/", "payouts/"]
    ),
    ("patch", "/api/v1/projects/{project}/items/{item}/"),
    ("delete", "/api/v1/projects/{project}/gold/{item}/"),
    ("delete", "/api/v1/projects/{project}/payouts/{payout}/"),
    ("delete", "/api/v1/imports/{job}/"),
    ("post", "/api/v1/imports/{job}/choices/"),
]


def filled(size):
    project = make_project(items=size, overlap=size, price=Decimal(1))
    job = run_import(project, "items", {"a.png": picture()} | {f"{n}.png": b"" for n in range(size)})
    for _ in range(size):
        work(join(project), project)
        payout = payouts.record_payout(project=project, by=project.owner)
    run_import(project, "gold", {"g.csv": "item,label\n" + "".join(f"item-{n},Pug\n" for n in range(size))})
    refit(project)
    item = project.items.get(ref="item-0")
    return project, {"project": project.pk, "job": job.pk, "payout": payout.pk, "item": item.pk}


def test_only_managers_reach_a_projects_data():
    project, ids = filled(1)
    for client in (client_of(project.owner), client_of(join(project, "manager"))):
        assert {path: client.get(path.format(**ids)).status_code for path in READS} == dict.fromkeys(
            READS, 200
        )
    others = [
        (client_of(join(project, "reviewer")), {403}),
        (client_of(join(project)), {403}),
        (client_of(make_user("requester")), {404}),
        (Client(), {302, 401}),
    ]
    for client, expected in others:
        for method, path in [*(("get", path) for path in READS), *WRITES]:
            assert getattr(client, method)(path.format(**ids)).status_code in expected, path


def test_one_projects_rows_cannot_be_reached_through_another():
    _, ids = filled(1)
    mine = make_project()
    for method, path in [*(("get", path) for path in READS), *WRITES]:
        if any(f"{{{name}}}" in path for name in ("job", "payout", "item")):
            call = getattr(client_of(mine.owner), method)
            assert call(path.format(**ids | {"project": mine.pk})).status_code == 404, path


def test_pages_make_as_many_queries_for_more_rows():
    def queries(size):
        project, ids = filled(size)
        client, made = client_of(project.owner), {}
        for path in READS:
            with CaptureQueriesContext(connection) as captured:
                client.get(path.format(**ids)).getvalue()
            made[path] = len(captured)
        return made

    assert queries(2) == queries(4)


def test_a_list_of_items_is_stored_before_the_reply():
    project = make_project(items=0)
    client, address = client_of(project.owner), f"/api/v1/projects/{project.pk}/items/"

    def post(body):
        return client.post(address, body, content_type="application/json")

    items = [
        {"ref": "a", "text": "One", "source": "web", "extra": {"year": 2020}},
        {"ref": 7, "image_url": "https://pictures.example/7.jpg"},
        {"ref": "c", "image_url": "ftp://pictures.example/c.jpg"},
    ]
    first, again = post(items), post(items)
    assert (first.status_code, first.json()["added"], first.json()["problems"][0]["line"]) == (201, 2, 3)
    assert (again.status_code, again.json()["already_here"]) == (200, 2)
    page = client.get(address, {"page_size": 1}).json()
    assert (page["count"], page["results"][0]["extra"]) == (2, {"source": "web", "year": "2020"})
    assert client.get(page["next"]).json()["results"][0]["ref"] == "7"
    for bad in ({"ref": "a"}, ["x"], [{"ref": "z"}], [{"text": ["x"]}], [{"text": "\0"}], [{}]):
        assert post(bad).json()["error"]["code"] == "invalid", bad
    changed = client.patch(f"{address}{page['results'][0]['id']}/", {"withdrawn": True}, "application/json")
    assert changed.json()["outcome"] == "withdrawn"


def test_a_few_files_are_stored_before_the_reply():
    project = make_project(items=0)
    client, address = client_of(project.owner), f"/api/v1/projects/{project.pk}/"
    files = [as_upload("a.png", picture()), as_upload("s.zip", zipped({"b.png": picture("blue")}))]
    reply = client.post(f"{address}items/", {"files": files})
    assert (reply.status_code, reply.json()["added"]) == (201, 2)
    refused = client.post(f"{address}items/", {"file": as_upload("empty.png", b"")})
    assert "empty.png: The file is empty" in refused.json()["error"]["message"]
    client.post(f"{address}gold/", {"file": as_upload("g.csv", "item,label\na.png,Pug\n")})
    client.post(f"{address}gold/", [{"item": "b.png", "values": PUG, "training": True}], "application/json")
    gold = client.get(f"{address}gold/").json()["results"]
    assert [(row["item"], row["training"]) for row in gold] == [("a.png", False), ("b.png", True)]
    assert client.delete(f"{address}gold/{gold[0]['item_id']}/").status_code == 204
    assert project.truths.count() == 1


def test_an_import_is_started_polled_and_answered_through_the_api():
    client = client_of(make_user("requester"))
    reply = client.post(
        "/api/v1/imports/", {"file": as_upload("a.csv", "item,who,label\nx,ann,Pug\ny,,Pug\n")}
    )
    assert (reply.status_code, reply.json()["state"]) == (202, "queued")
    job, address = work_on(Import.objects.get(), "asking"), reply["Location"]
    assert client.get(address).json()["question"]["choice"] == "worker"
    assert client_of(make_user("requester")).get(address).status_code == 404
    for bad in ({"worker": 3}, {"colour": "x"}, {"features": "x"}, {"kind": "x"}, []):
        assert client.post(f"{address}choices/", bad, "application/json").status_code == 400
    assert client.post(f"{address}choices/", {"worker": "who"}, "application/json").status_code == 202
    work_on(job)
    assert client.get(address).json()["project"] == job.project_id
    assert client.get(f"{address}problems/").json()["results"][0]["cause"] == "The worker is missing."
    worker = client_of(make_user())
    assert [worker.post(path).status_code for path in ("/api/v1/imports/", "/import/")] == [403, 403]


@pytest.mark.parametrize("accept", ["text/csv", "application/json", "text/html", "*/*"])
def test_downloads_ignore_the_accept_header(accept):
    project = make_project()
    client, address = client_of(project.owner), f"/api/v1/projects/{project.pk}/"
    assert client.get(f"{address}answers.csv", HTTP_ACCEPT=accept).getvalue().startswith(b"item,worker,label")
    assert client.get(f"{address}answers.pdf", HTTP_ACCEPT=accept).json()["error"]["code"] == "not_found"


def test_uploads_work_without_scripts():
    project = make_project(items=0)
    client, data = client_of(project.owner), f"/projects/{project.pk}/data/"
    assert b"Choose a file first" in client.post(f"{data}upload/items/", follow=True).content
    page = client.post(f"{data}upload/items/", {"files": as_upload("<b>.csv", "<i>,b\n<u>,2\n")})["Location"]
    job = work_on(Import.objects.get(), "asking")
    html = client.get(page).content.decode()
    assert all(f"&lt;{tag}&gt;" in html and f"<{tag}>" not in html for tag in "biu")
    client.post(page, {"text": "<i>"})
    work_on(job)
    assert project.items.get().text == "<u>"


def test_broken_items_are_listed_withdrawn_and_put_back():
    project = make_project()
    worker, client, data = join(project), client_of(project.owner), f"/projects/{project.pk}/data/"
    item = project.items.get(key=hand(worker, project).cards[0].key)
    answers.skip(user=worker, project_id=project.pk, key=item.key, reason="broken")
    assert client.get(data).context["broken"] == 1
    assert client.get(f"{data}items/?show=broken").context["rows"] == [(item, 1)]
    page = client.post(f"{data}items/{item.pk}/withdraw/?show=withdrawn", follow=True)
    assert page.context["rows"] == [(item, 1)]
    assert client.get(data).context["broken"] == 0
    client.post(f"{data}items/{item.pk}/put-back/")
    assert project.items.filter(outcome="open").count() == 3
    assert len(client.get(f"{data}items/?q=text 2").context["rows"]) == 1
