"""Webhooks, with a mock resolver. Nothing here can connect to anything but its own receiver."""

import shutil
import socket
import ssl
import subprocess
from datetime import timedelta
from ipaddress import ip_address, ip_network

import pytest
from django.utils import timezone

from crowdsite.common import jobs
from crowdsite.labeling import intake, steering
from crowdsite.transfer import tasks, webhooks, webhooks_addresses, webhooks_sending
from crowdsite.transfer.webhooks_models import SUBSCRIBABLE, Delivery
from tests.support.calling import Caller
from tests.support.making import join, make_project, refit, work
from tests.support.receiving import Receiver, is_genuine
from tests.support.running import wait_for
from tests.support.uploading import client_of

pytestmark = pytest.mark.django_db
PUBLIC = "93.184.216.34"


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


@pytest.fixture(autouse=True)
def names(monkeypatch, settings):
    known = {"hook.test": ["127.0.0.1"]}
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]

    def resolve(host):
        return known.get(host) or [str(ip_address(host))]

    monkeypatch.setattr(webhooks_addresses, "resolve", resolve)
    return known


@pytest.fixture(autouse=True)
def dialled(monkeypatch):
    tried, connect = [], socket.create_connection

    def only_loopback(address, *rest):
        tried.append(address[0])
        if address[0] != "127.0.0.1":
            raise ConnectionRefusedError(111, "Connection refused")
        return connect(address, *rest)

    monkeypatch.setattr(socket, "create_connection", only_loopback)
    return tried


@pytest.fixture(autouse=True)
def sent(monkeypatch):
    """The ids that were given to the broker, which here loses them all."""
    ids = []
    monkeypatch.setattr(jobs, "send", lambda task, pk: ids.append(pk))
    return ids


def add(project, receiver, events=SUBSCRIBABLE, start="http://hook.test"):
    url = f"{start}:{receiver.server_port}/in?k=é"
    return webhooks.create_webhook(project=project, url=url, events=events, by=project.owner)


def tick():
    tasks.find_webhook_events()
    for pk in Delivery.objects.order_by("pk").values_list("pk", flat=True):
        webhooks_sending.deliver(pk)


def pinged(webhook):
    delivery = webhooks.ping(webhook)
    tick()
    delivery.refresh_from_db()
    return delivery


def test_a_run_and_the_end_are_each_reported_once_and_signed(receiver):
    project = make_project(overlap=1)
    webhook, worker = add(project, receiver), join(project)
    work(worker, project, limit=1)
    first = refit(project)
    tick()
    work(worker, project)
    tick()
    assert [message["data"]["run"]["id"] for message in receiver.messages()] == [first.pk]
    last = refit(project)
    tick()
    tick()
    [end] = receiver.messages("project.finished")
    assert (end["data"]["reason"], end["data"]["run"]["id"]) == ("items", last.pk)
    assert end["data"]["progress"] == {"items": 3, "open": 0, "answers": 3}
    assert len(receiver.messages("run.finished")) == 2
    path, headers, body = receiver.received[0]
    assert (path, headers["Host"]) == ("/in?k=%C3%A9", f"hook.test:{receiver.server_port}")
    assert is_genuine(webhook.secret, headers, body)
    assert not is_genuine(webhook.secret, headers, body + b" ")
    assert not is_genuine(add(project, receiver).secret, headers, body)


def test_a_project_ends_again_only_after_more_work(receiver):
    project = make_project(overlap=1, budget=2)
    worker = join(project)
    add(project, receiver, ["project.finished"])

    def reasons():
        work(worker, project)
        refit(project)
        tick()
        return [message["data"]["reason"] for message in receiver.messages()]

    assert reasons() == reasons() == ["budget"]
    steering.change_settings(project=project, budget=None)
    project.refresh_from_db()
    assert reasons() == ["budget", "items"]
    add(project, receiver, ["project.finished"])
    assert reasons() == ["budget", "items"]
    intake.add_items(project=project, items=[intake.NewItem("late", "Late")])
    assert reasons() == ["budget", "items", "items", "items"]


def test_the_end_waits_for_results_that_cover_every_answer(receiver):
    project = make_project(overlap=1)
    worker = join(project)
    add(project, receiver, ["project.finished"])
    work(worker, project, limit=1)
    refit(project)
    work(worker, project)
    tick()
    assert receiver.received == []
    refit(project)
    tick()
    assert receiver.messages()[0]["data"]["run"]["answers"] == 3


def test_failures_are_retried_from_the_database_and_runs_do_not_pile_up(receiver, sent, monkeypatch):
    project = make_project()
    add(project, receiver, ["run.finished"])
    work(join(project), project)
    receiver.status, now = 503, timezone.now
    for _ in range(3):
        latest = refit(project)
        tick()
    delivery = Delivery.objects.get()
    assert (delivery.status, delivery.attempts, delivery.error) == ("queued", 1, "The receiver answered 503.")
    sent.clear()
    Delivery.recover()
    assert sent == []
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(seconds=16))
    Delivery.recover()
    assert sent == [delivery.pk]
    receiver.status = 200
    tick()
    tick()
    assert [headers["webhook-id"] == delivery.key for _, headers, _ in receiver.received] == [
        True,
        True,
        False,
    ]
    assert receiver.messages()[-1]["data"]["run"]["id"] == latest.pk


def test_it_gives_up_after_about_a_day(receiver, monkeypatch):
    project = make_project()
    add(project, receiver, ["run.finished"])
    work(join(project), project)
    refit(project)
    receiver.status = 500
    tick()
    while (delivery := Delivery.objects.get()).status == "queued":
        monkeypatch.setattr(timezone, "now", lambda due=delivery.due_at: due)
        tick()
    assert (delivery.status, len(receiver.received)) == ("failed", Delivery.max_attempts)
    assert timedelta(hours=20) < delivery.finished_at - delivery.created_at < timedelta(hours=28)


def test_inside_addresses_are_refused_when_added(names, settings, dialled):
    settings.WEBHOOK_NETWORKS = []
    project = make_project()
    api = Caller(project.owner, project)
    inside = ["127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1"]
    inside += ["224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1", "::ffff:10.0.0.1"]
    for address in [*inside, "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"]:
        names["mixed.test"] = [PUBLIC, address]
        for host in ("mixed.test", f"[{address}]" if ":" in address else address):
            error = api("POST", "webhooks/", {"url": f"https://{host}/"}, expect=400)
            assert "private address" in error["message"], host
    odd = ["ftp://hook.test/", "hook.test", "http://", "http://[", "http://hook.test:99999", "http://a b/"]
    for url in [*odd, "http://me:pw@hook.test/", "http://hook.test/\r\nX: y", "http://unknown.test/"]:
        assert api("POST", "webhooks/", {"url": url}, expect=400)["field"] == "url"
    names["mixed.test"] = [PUBLIC, "2606:2800:220:1::1"]
    api("POST", "webhooks/", {"url": "https://mixed.test/"}, expect=201)
    assert dialled == []


def test_a_name_is_checked_again_at_delivery_and_only_the_checked_address_is_dialled(
    receiver, names, settings, dialled, monkeypatch
):
    settings.WEBHOOK_NETWORKS, names["hook.test"] = [], [PUBLIC]
    webhook = add(make_project(), receiver)
    names["hook.test"] = ["127.0.0.1"]
    assert "private address" in pinged(webhook).error
    assert dialled == []
    replies = iter([[PUBLIC], ["127.0.0.1"]])
    monkeypatch.setattr(webhooks_addresses, "resolve", lambda host: next(replies))
    assert pinged(webhook).error == "The connection failed: Connection refused"
    assert (dialled, receiver.received) == ([PUBLIC], [])


def test_a_redirect_is_not_followed(receiver):
    receiver.status = 307
    assert "Redirects are not followed" in pinged(add(make_project(), receiver)).error
    assert len(receiver.received) == 1


def test_a_reply_that_drips_is_cut_off(receiver, monkeypatch):
    monkeypatch.setattr(webhooks_sending, "PATIENCE_SECONDS", 0.3)
    receiver.drips = True
    assert "did not answer within" in pinged(add(make_project(), receiver)).error


@pytest.mark.django_db(transaction=True)
def test_a_slow_receiver_does_not_keep_the_background_worker(receiver):
    receiver.drips = True
    delivery = webhooks.ping(add(make_project(), receiver))
    tasks.deliver_webhook(delivery.pk)
    tasks.deliver_webhook(delivery.pk)
    wait_for(lambda: receiver.received)
    assert Delivery.objects.get().status == "running"
    receiver.closing.set()
    wait_for(lambda: Delivery.objects.get().finished_at)
    assert len(receiver.received) == 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_https_checks_the_certificate_against_the_name(tmp_path, names, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=hook.test -addext subjectAltName=DNS:hook.test"
    )
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    project, names["other.test"] = make_project(), ["127.0.0.1"]
    with Receiver(tls) as receiver:
        webhook = add(project, receiver, start="https://hook.test")
        assert "certificate verify failed" in pinged(webhook).error
        monkeypatch.setattr(webhooks_sending, "_tls", lambda: ssl.create_default_context(cafile=certificate))
        assert "mismatch" in pinged(add(project, receiver, start="https://other.test")).error
        assert pinged(webhook).status == "done"
    assert len(receiver.received) == 1


def test_the_api_shows_the_secret_once(receiver):
    project = make_project()
    api = Caller(project.owner, project)
    made = api("POST", "webhooks/", {"url": f"http://hook.test:{receiver.server_port}/hush"}, expect=201)
    secret, here = made.pop("secret"), f"webhooks/{made['id']}/"
    assert api.rows("webhooks/") == [made]
    assert api("POST", f"{here}ping/", expect=202) == api("POST", f"{here}ping/", expect=202)
    tick()
    assert [(row["event"], row["status"]) for row in api.rows(f"{here}deliveries/")] == [("ping", "done")]
    assert is_genuine(secret, *receiver.received[0][1:])
    api("DELETE", here, expect=204)
    assert [entry["detail"] for entry in api.rows("log/")[:2]] == ["hook.test", "hook.test"]


def test_the_page_adds_tests_and_deletes(receiver):
    project = make_project()
    client, page = client_of(project.owner), f"/projects/{project.pk}/setup/webhooks/"
    assert "private address" in client.post(page, {"url": "http://10.0.0.1/", "events": SUBSCRIBABLE}).text
    added = client.post(page, {"url": f"http://hook.test:{receiver.server_port}/", "events": SUBSCRIBABLE})
    webhook = project.webhooks.get()
    assert webhook.secret in added.text
    client.post(f"{page}{webhook.pk}/ping/")
    tick()
    assert "Delivered" in client.get(page).text
    assert webhook.secret not in client.get(page).text
    client.post(f"{page}{webhook.pk}/delete/")
    assert not project.webhooks.exists()
