from typing import Any

from billiard.process import current_process
from celery.signals import beat_init, task_prerun, worker_process_init
from django.db import close_old_connections

from crowdsite.celery import app
from crowdsite.common.health import keep_pulse
from crowdsite.common.jobs import job_models


@app.task
def recover_jobs() -> None:
    for model in job_models():
        model.recover()


@task_prerun.connect
def check_connection(**_: Any) -> None:
    """As before a request: the connection is kept, unless the database has restarted."""
    close_old_connections()


@worker_process_init.connect
def keep_worker_pulse(**_: Any) -> None:
    """In the first of a worker's processes. The worker itself forks, and so must hold no connection."""
    if not getattr(current_process(), "index", 0):
        keep_pulse("worker")


@beat_init.connect
def keep_beat_pulse(**_: Any) -> None:
    keep_pulse("beat")
