import os

from celery import Celery
from celery.signals import setup_logging

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdsite.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's checks would load every page into the workers

app = Celery("crowdsite")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()

# With any receiver here, Celery leaves logging as the settings have it.
setup_logging.connect(lambda **_: None, weak=False)
