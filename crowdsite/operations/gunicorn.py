"""The web server's settings: `gunicorn --config python:crowdsite.operations.gunicorn`."""

import os
from typing import Any

from crowdsite.common import environment

wsgi_app = "crowdsite.wsgi"
preload_app = True
# Four processes of eight threads leave two thirds of PostgreSQL's default connections to others.
workers = environment.number("WEB_CONCURRENCY", min(os.cpu_count() or 1, 4))
threads = 8
keepalive = 75  # longer than proxies keep theirs, so that none is closed just as it is used
timeout = 60
limit_request_line = 8190
control_socket_disable = True
worker_tmp_dir = "/dev/shm" if os.path.isdir("/dev/shm") else None  # a full disk must not stop the workers
loglevel = "warning"


def on_starting(server: Any) -> None:
    """Sends the server's own messages through the site's log, which hides links' secrets."""
    server.log.error_log.handlers.clear()
    server.log.error_log.propagate = True
