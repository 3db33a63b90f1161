"""Signing a message and posting it, as the Standard Webhooks specification describes."""

import base64
import hmac
import http.client
import socket
import ssl
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache

from django.db import connection
from django.utils import timezone

from crowdsite.common.errors import Refused
from crowdsite.transfer.webhooks_addresses import Target, allowed_addresses, target_of
from crowdsite.transfer.webhooks_models import SECRET_PREFIX, Delivery

PATIENCE_SECONDS = 10.0
ADDRESSES_TRIED = 3
_slots = threading.BoundedSemaphore(16)


def deliver_aside(delivery_id: int) -> None:
    """Returns at once, which frees the worker for runs. With no slot free, `recover` asks again later."""

    def deliver_and_free() -> None:
        try:
            deliver(delivery_id)
        finally:
            _slots.release()
            connection.close()

    if _slots.acquire(blocking=False):
        threading.Thread(target=deliver_and_free, daemon=True).start()


def deliver(delivery_id: int) -> None:
    """An attempt is over before a job is presumed dead, so it needs no heartbeat."""
    due = (
        Delivery.objects.select_related("webhook").filter(pk=delivery_id, due_at__lte=timezone.now()).first()
    )
    if due is None or (delivery := Delivery.claim(delivery_id)) is None:
        return
    try:
        headers = signed_headers(due.webhook.secret, delivery.key, delivery.body)
        status = post(target_of(due.webhook.url), delivery.body.encode(), headers)
        error = "" if 200 <= status < 300 else f"The receiver answered {status}."
        if 300 <= status < 400:
            error += " Redirects are not followed."
    except Refused as refusal:
        error = str(refusal)
    except TimeoutError:
        error = f"The receiver did not answer within {PATIENCE_SECONDS:g} seconds."
    except http.client.HTTPException:
        error = "The receiver gave no valid HTTP reply."  # nothing that it sent is ever shown
    except OSError as failure:
        error = f"The connection failed: {failure.strerror or type(failure).__name__}"
    delivery.end_attempt(error)


def signed_headers(secret: str, key: str, body: str) -> dict[str, str]:
    now = str(int(time.time()))
    signing_key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(signing_key, f"{key}.{now}.{body}".encode(), "sha256"))
    return {"webhook-id": key, "webhook-timestamp": now, "webhook-signature": f"v1,{signature.decode()}"}


def post(target: Target, body: bytes, headers: dict[str, str]) -> int:
    """Returns the status. `http.client` is given a ready socket, and knows no proxy and no redirect."""
    addresses = [str(address) for address in allowed_addresses(target)[:ADDRESSES_TRIED]]
    deadline = time.monotonic() + PATIENCE_SECONDS
    # A timeout holds for each read, so a timer ends a reply that drips. TLS takes the first socket over.
    with _connect(addresses, target.port) as line, line.dup() as handle:
        timer = threading.Timer(deadline - time.monotonic(), _hang_up, [handle])
        timer.start()
        try:
            return _exchange(line, target, body, headers)
        except (OSError, http.client.HTTPException) as error:
            if time.monotonic() >= deadline:
                raise TimeoutError from error
            raise
        finally:
            timer.cancel()


def _connect(addresses: Sequence[str], port: int) -> socket.socket:
    seconds = PATIENCE_SECONDS / len(addresses)
    for address in addresses[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), seconds)
    return socket.create_connection((addresses[-1], port), seconds)


def _exchange(line: socket.socket, target: Target, body: bytes, headers: dict[str, str]) -> int:
    line.settimeout(PATIENCE_SECONDS)
    with closing(http.client.HTTPConnection(target.host, target.port)) as client:
        client.default_port = 443 if target.secure else 80  # which the Host header leaves out
        client.sock = _tls().wrap_socket(line, server_hostname=target.host) if target.secure else line
        about = {"Content-Type": "application/json", "User-Agent": "Crowdsite"}
        client.request("POST", target.path, body, about | headers)
        with client.getresponse() as response:
            return response.status


def _hang_up(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
