"""Opening the site to the computer's own network."""

import socket
from ipaddress import ip_address

import psutil
from django.conf import settings
from django.core.management import CommandError
from django.http.request import split_domain_port

VIRTUAL_INTERFACES = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "bridge")


def share(name: str) -> str:
    """Lets the site answer to this computer's names and addresses. Returns the one to put in links."""
    if name and split_domain_port(name) != (name.lower(), ""):
        raise CommandError(f"--share takes a host's name or address alone, not {name!r}.")
    own = socket.gethostname().lower()
    names = [*filter(None, [name.lower()]), *_addresses(), own, f"{own.partition('.')[0]}.local"]
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, *names]
    if not settings.SECURE_SSL_REDIRECT:
        settings.SECURE_CROSS_ORIGIN_OPENER_POLICY = None
    return names[0]


def _addresses() -> list[str]:
    """Those that colleagues are likeliest to reach come first."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (interface.startswith(VIRTUAL_INTERFACES), not address.is_private or address.is_link_local, address)
        for interface, entries in psutil.net_if_addrs().items()
        for address in (ip_address(entry.address) for entry in entries if entry.family == socket.AF_INET)
        if interface in up and not address.is_loopback
    ]
    return [str(address) for *_, address in sorted(found, key=lambda entry: entry[:2])]
