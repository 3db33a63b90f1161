"""Rate limits, counted in the database so that they hold across processes and without the broker."""

from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv6Address, ip_network
from math import ceil

from django.core.exceptions import PermissionDenied
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from crowdsite.accounts.models import Attempts
from crowdsite.common.db import writing


class Throttled(PermissionDenied):
    def __init__(self, wait: timedelta) -> None:
        super().__init__("Too many tries. Wait a little and try again.")
        self.seconds = max(ceil(wait.total_seconds()), 1)


def throttle(request: HttpRequest, scope: str, *, limit: int, per: timedelta, key: str = "") -> None:
    """Counts one try by the request's address, and raises `Throttled` after `limit` of them.

    Call it outside any transaction, since a rollback would take the count back.
    """
    name, now = _name(request, scope, key), timezone.now()
    mine = Attempts.objects.filter(key=name)
    # A flood is turned away by a read alone, so that it cannot hold up those who write answers.
    if full := mine.filter(count__gte=limit, until__gt=now).first():
        raise Throttled(full.until - now)
    with writing():
        Attempts.objects.filter(until__lte=now).delete()
        Attempts.objects.bulk_create([Attempts(key=name, until=now + per)], ignore_conflicts=True)
        if not mine.filter(count__lt=limit).update(count=F("count") + 1):
            raise Throttled(per)


def forgive(request: HttpRequest, scope: str, *, key: str = "") -> None:
    """Takes back one try, so that only failures count."""
    with writing():
        Attempts.objects.filter(key=_name(request, scope, key), count__gt=0).update(count=F("count") - 1)


def _name(request: HttpRequest, scope: str, key: str) -> str:
    address = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):
        # One IPv6 subscriber has a whole /64 to choose from.
        address = str(IPv6Address(address).ipv4_mapped or ip_network((address, 64), strict=False))
    return salted_hmac("crowdsite.throttle", ascii((scope, address, key)), algorithm="sha256").hexdigest()
