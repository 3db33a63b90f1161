import gzip
import logging

import pytest
from django.db import OperationalError
from django.templatetags.static import static
from prometheus_client.parser import text_string_to_metric_families

from crowdsite.accounts.users import issue_token
from crowdsite.celery import app
from crowdsite.common.assets import fingerprint
from crowdsite.common.logs import Discreet
from crowdsite.consensus.models import Run
from crowdsite.labeling import handout
from crowdsite.operations import routing
from crowdsite.transfer.models import Import, Upload
from tests.support.making import join, make_project, make_user, work
from tests.support.running import RunningSite

pytestmark = pytest.mark.django_db


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def test_static_files_are_compressed_and_kept_for_good(client, settings):
    reply = client.get(static("css/site.css"), headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(reply.getvalue()) == (settings.ASSET_DIR / "static/css/site.css").read_bytes()
    assert "immutable" in reply["Cache-Control"]


def test_their_address_changes_with_any_of_them(tmp_path):
    (tmp_path / "a.js").write_text("one")
    before = fingerprint(tmp_path)
    (tmp_path / "a.js").write_text("two")
    assert fingerprint(tmp_path) != before


def test_metrics_are_for_admins_and_the_token(client, settings):
    project = make_project()
    work(join(project), project)
    assert client.get("/metrics", headers=bearer("")).status_code == 401
    settings.METRICS_TOKEN = "scraper"
    for headers in ({}, bearer("wrong"), bearer(issue_token(user=project.owner))):
        assert client.get("/metrics", headers=headers).status_code == 401
    for secret in ("scraper", issue_token(user=make_user("admin"))):
        families = text_string_to_metric_families(client.get("/metrics", headers=bearer(secret)).text)
        assert {family.name: family.samples for family in families}["crowdsite_answers"][0].value == 3


def test_an_outage_is_a_503_in_pages_and_the_api(client, monkeypatch):
    def away(*words, **options):
        raise OperationalError("the server is shutting down")

    project = make_project()
    client.force_login(join(project))
    monkeypatch.setattr(handout, "desk_of", away)
    reply = client.post(f"/api/v1/projects/{project.pk}/next/")
    assert (reply.status_code, reply.json()["error"]["code"], reply["Retry-After"]) == (
        503,
        "unavailable",
        "2",
    )
    monkeypatch.setattr("django.contrib.auth.get_user", away)
    assert client.get("/").status_code == 503


@pytest.mark.parametrize(
    ("proxies", "forwarded", "expected"),
    [
        (0, "192.0.2.7", "127.0.0.1"),
        (1, "192.0.2.1, 192.0.2.7", "192.0.2.7"),
        (2, "192.0.2.1, 192.0.2.7, 10.0.0.2", "192.0.2.7"),
        (1, "unknown", "127.0.0.1"),
    ],
)
def test_the_clients_address_is_the_one_that_our_proxy_saw(client, settings, proxies, forwarded, expected):
    settings.PROXIES = proxies
    reply = client.get("/healthz", headers={"X-Forwarded-For": forwarded})
    assert reply.wsgi_request.META["REMOTE_ADDR"] == expected


@pytest.mark.parametrize("path", ["/enter/s3cret/", "/join/s3cret/?PROLIFIC_PID=s3cret", "/reset/s3cret/"])
def test_the_request_log_holds_no_link(client, caplog, path):
    caplog.set_level(logging.INFO, "crowdsite")
    caplog.handler.setFormatter(Discreet())
    client.get(path)
    assert f"GET /{path.split('/')[1]}/***/" in caplog.text
    assert "s3cret" not in caplog.text


def test_behind_a_tls_proxy_the_deployment_check_is_clean(tmp_path):
    site = RunningSite(tmp_path, environment={"CROWDSITE_URL": "https://label.example.org"})
    assert "no issues" in site.command("check", "--deploy", "--fail-level", "WARNING")


def test_long_work_has_queues_of_its_own(settings):
    def queue(task, *arguments):
        return app.amqp.router.route({}, task, arguments)["queue"].name

    project = make_project()
    run, job = Run.objects.create(project=project), Import.objects.create(project=project, kind="items")
    Upload.objects.create(job=job, name="photo.JPG", size=routing.LARGE_TABLE_BYTES)
    assert (queue(run.task, run.pk), queue(job.task, job.pk)) == ("fits", "imports")
    project.members.update(answered=routing.LARGE_FIT_ANSWERS)
    job.uploads.update(name="answers.csv")
    assert (queue(run.task, run.pk), queue(job.task, job.pk)) == ("large-fits", "large-imports")
    assert {queue(task) for task in settings.CELERY_BEAT_SCHEDULE} == {"control"}
