"""Where a webhook may lead. Any project's manager chooses it, so it may not reach the site's network."""

import re
import socket
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

from django.conf import settings
from django.utils.encoding import iri_to_uri

from crowdsite.common.errors import Refused

PORTS = {"http": 80, "https": 443}
GLOBAL_UNICAST, NAT64 = IPv6Network("2000::/3"), IPv6Network("64:ff9b::/96")


class Target(NamedTuple):
    secure: bool
    host: str
    port: int
    path: str


def target_of(url: str) -> Target:
    unclear = Refused("Give a whole address, such as https://example.org/hook.", field="url")
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        path = iri_to_uri(urlunsplit(("", "", parts.path or "/", parts.query, "")))
    except ValueError as error:
        raise unclear from error
    if parts.scheme not in PORTS or port == 0 or not re.fullmatch(r"[\w.:-]+", host) or not url.isprintable():
        raise unclear
    if parts.username is not None:
        raise Refused("Leave out the name and password: the signature shows who is sending.", field="url")
    return Target(parts.scheme == "https", host, port or PORTS[parts.scheme], path)


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def allowed_addresses(target: Target) -> list[IPv4Address | IPv6Address]:
    """Connect to these very addresses: a second look-up could give others."""
    try:
        addresses = [ip_address(text) for text in resolve(target.host)]
    except (OSError, ValueError) as error:
        raise Refused(f"The name {target.host} was not found.", field="url") from error
    if not all(map(_is_allowed, addresses)):
        raise Refused(
            f"{target.host} is a private address. The site's operator can allow it with"
            " CROWDSITE_WEBHOOK_NETWORKS.",
            field="url",
        )
    return addresses


def _is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    # These forms stand for an IPv4 address, and lead wherever that does.
    translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
    if inner := address.ipv4_mapped or address.sixtofour or translated:
        return _is_allowed(inner)
    return address in GLOBAL_UNICAST and address.is_global
