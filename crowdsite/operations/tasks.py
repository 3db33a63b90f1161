from django.apps import apps

from crowdsite.celery import app
from crowdsite.common.jobs import Job


@app.task
def recover_jobs() -> None:
    for model in apps.get_models():
        if issubclass(model, Job):
            model.recover()
