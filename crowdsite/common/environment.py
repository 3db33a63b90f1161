"""Reading the operator's variables. A bad value is refused in one line that never repeats a password."""

import os
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qs, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def choice(name: str, default: str, *others: str) -> str:
    value = text(name, default).lower()
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join((default, *others))}.")
    return value


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(word, strict=False) for word in text(name).replace(",", " ").split()]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must list networks such as 10.1.0.0/16: {error}.") from error


def address(name: str, example: str, *schemes: str) -> SplitResult | None:
    if not text(name):
        return None
    try:
        parts = urlsplit(text(name))
        if parts.scheme in schemes and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise ImproperlyConfigured(f"{name} must look like {example}, with signs in a password percent-encoded.")


def public_address() -> SplitResult | None:
    parts = address("CROWDSITE_URL", "https://label.example.org", "http", "https")
    if parts and (not parts.hostname or parts.path.strip("/")):
        raise ImproperlyConfigured(
            "CROWDSITE_URL must name a host and no path, as in https://label.example.org."
        )
    return parts


def redis_url() -> str:
    example = "redis://:PASSWORD@HOST:6379/0"
    parts = address("REDIS_URL", example, "redis", "rediss", "redis+socket")
    if parts and parts.scheme != "redis+socket" and not (parts.path.strip("/") or "0").isdecimal():
        raise ImproperlyConfigured(f"REDIS_URL must end in a database's number, as in {example}.")
    return text("REDIS_URL")


def database(folder: Path) -> dict[str, Any]:
    example = "postgres://USER:PASSWORD@HOST:5432/NAME"
    parts = address("DATABASE_URL", example, "postgres", "postgresql", "sqlite")
    found: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "crowdsite.sqlite3"}
    if parts:
        found = dict(dj_database_url.parse(text("DATABASE_URL")))
        if found["NAME"] in ("", ":memory:"):
            raise ImproperlyConfigured(f"DATABASE_URL must end in a database's name, as in {example}.")
    if "sqlite" in found["ENGINE"]:
        options = {
            # A deferred transaction fails at once when it turns into a write under contention.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # A chunk of scattered rows changes about 30 MB of pages. With less, each is written repeatedly.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
            " PRAGMA cache_size=-32000; PRAGMA wal_autocheckpoint=10000",
        }
        return found | {"CONN_MAX_AGE": None, "OPTIONS": options}
    # PostgreSQL takes a test such as `version > fitted_version` to hold for a third of all rows, and would
    # scan the whole table for the few that a partial index lists. Every frequent query here has an index.
    options = {"connect_timeout": 5} | found.get("OPTIONS", {})
    if parts and "options" not in parse_qs(parts.query, keep_blank_values=True):
        options["options"] = "-c enable_seqscan=off -c jit=off"
    # Connections are kept, and tested at each request's first query, since the server may have restarted.
    return found | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True, "OPTIONS": options}


def media_storage() -> dict[str, Any]:
    if not text("CROWDSITE_S3_BUCKET"):
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    if not find_spec("storages"):
        raise ImproperlyConfigured('CROWDSITE_S3_BUCKET needs the s3 extra: pip install ".[s3]".')
    options = {
        "bucket_name": text("CROWDSITE_S3_BUCKET"),
        "endpoint_url": text("CROWDSITE_S3_ENDPOINT") or None,
        "location": text("CROWDSITE_S3_PREFIX").strip("/"),
        "file_overwrite": False,  # as on disk, where a name that is taken gets a suffix
        "max_memory_size": 16 * 2**20,  # a larger file is read through a temporary one
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
