"""What one running site keeps to itself: its data folder and its port."""

import errno
import fcntl
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import CommandError

# The processes of a site that was just killed hold its lock for a moment longer.
PATIENCE_SECONDS = 2


@contextmanager
def data_folder() -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    with open(settings.DATA_DIR / "up.lock", "ab") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise CommandError(
                        f"Crowdsite is already using {settings.DATA_DIR}."
                        " Stop it first, or set CROWDSITE_DATA_DIR to another folder."
                    ) from None
                time.sleep(0.05)
        yield


@contextmanager
def port(host: str, number: int) -> Iterator[socket.socket]:
    """Bound but not yet listening, so that nobody is left waiting while the site starts."""
    if not 0 <= number < 2**16:
        raise CommandError(f"A port is a number up to 65535, not {number}.")
    with socket.socket() as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with explaining_port(number):
            listener.bind((host, number))
        yield listener


@contextmanager
def explaining_port(number: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = "is already in use" if error.errno == errno.EADDRINUSE else f"is refused ({error.strerror})"
        raise CommandError(f"Port {number} {reason}. Choose another with --port.") from error
