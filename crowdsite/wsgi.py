import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdsite.settings")

application = get_wsgi_application()

# Loaded before the server forks and hidden from the collector, the code stays shared between processes.
import_module(settings.ROOT_URLCONF)
gc.freeze()
