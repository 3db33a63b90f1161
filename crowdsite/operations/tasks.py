from celery.signals import beat_init, worker_ready
from django.apps import apps

from crowdsite.celery import app
from crowdsite.common.health import keep_pulse
from crowdsite.common.jobs import Job


@app.task
def recover_jobs() -> None:
    for model in apps.get_models():
        if issubclass(model, Job):
            model.recover()


worker_ready.connect(lambda **_: keep_pulse("worker"), weak=False)
beat_init.connect(lambda **_: keep_pulse("beat"), weak=False)
