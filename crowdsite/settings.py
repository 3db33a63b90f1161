"""Settings. Everything an operator may change comes from the environment."""

from pathlib import Path

from crowdsite.common import assets, environment
from crowdsite.common.datadir import broker_socket, data_dir, secret_key

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout has them beside it.
ASSET_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = data_dir()

DEBUG = False
SECRET_KEY = environment.text("CROWDSITE_SECRET_KEY") or secret_key(DATA_DIR)
METRICS_TOKEN = environment.text("CROWDSITE_METRICS_TOKEN")

_public = environment.public_address()
_behind_tls = _public is not None and _public.scheme == "https"
SITE_URL = f"{_public.scheme}://{_public.netloc.lower()}" if _public else ""
PROXIES = environment.number("CROWDSITE_PROXIES", int(_behind_tls))
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if _public and _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _behind_tls
# Over plain HTTP, browsers ignore this header with an error in their console.
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin" if _behind_tls or not _public else None
if _behind_tls:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = SITE_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]  # asked from inside, past the proxy
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS = 180 * 86400, True
SILENCED_SYSTEM_CHECKS = [
    "security.W021",  # joining browsers' HSTS list is hard to undo, and so is for the domain's owner to ask
]

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "django_htmx",
    "rest_framework",
    "drf_spectacular_sidecar",
    "crowdsite.common",
    "crowdsite.accounts",
    "crowdsite.projects",
    "crowdsite.labeling",
    "crowdsite.consensus",
    "crowdsite.transfer",
    "crowdsite.operations",
    "crowdsite.api",
    "crowdsite.web",
]
MIDDLEWARE = [
    "crowdsite.operations.middleware.client_address",
    "django.middleware.security.SecurityMiddleware",
    "crowdsite.operations.middleware.StaticFiles",
    "crowdsite.operations.middleware.request_log",
    "crowdsite.operations.middleware.Unavailable",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "crowdsite.web.middleware.content_security_policy",
    "crowdsite.web.account.middleware.TooManyTries",
]
ROOT_URLCONF = "crowdsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSET_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "crowdsite.web.templatetags.crowdsite",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "crowdsite.web.forms.Renderer"

DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

USE_I18N = False
TIME_ZONE = "UTC"

STATIC_URL = f"/static/{assets.fingerprint(ASSET_DIR / 'static')}/"
STATICFILES_DIRS = [ASSET_DIR / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = DATA_DIR / "media"
STORAGES = {
    "default": environment.media_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

EMBEDDED_BROKER_SOCKET = None if environment.redis_url() else broker_socket(DATA_DIR, SECRET_KEY)
CELERY_BROKER_URL = environment.redis_url() or f"redis+socket://{EMBEDDED_BROKER_SOCKET}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A request never waits long for the broker: a message that it does not take is sent again later.
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
if CELERY_BROKER_URL.startswith("rediss:"):
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"}  # Celery checks no certificate unless told to
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "control"
CELERY_TASK_QUEUES = {
    name: {"exchange": name, "routing_key": name}
    for name in ("control", "fits", "imports", "webhooks", "large-fits", "large-imports", "shards")
}
CELERY_TASK_ROUTES = ["crowdsite.operations.routing.route"]
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_MAX_MEMORY_PER_CHILD = 500_000  # in KiB: after a large job, its process makes way for a new one
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_DB_REUSE_MAX = 10_000
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # in memory: no file to be left broken by a crash
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds, "options": {"expires": 2 * seconds}}
    for task, seconds in {
        "crowdsite.consensus.tasks.schedule_runs": 2,
        "crowdsite.operations.tasks.recover_jobs": 5,
        "crowdsite.transfer.tasks.find_webhook_events": 3,
    }.items()
}

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "/sign-in/"
LOGIN_REDIRECT_URL = "/"

# With no host, the site sends no mail, and an admin's link resets a password.
EMAIL_HOST = environment.text("EMAIL_HOST")
EMAIL_PORT = environment.number("EMAIL_PORT", 587)
EMAIL_HOST_USER = environment.text("EMAIL_HOST_USER")
EMAIL_HOST_PASSWORD = environment.text("EMAIL_HOST_PASSWORD")
EMAIL_USE_TLS = environment.text("EMAIL_USE_TLS", "1") == "1"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.text("EMAIL_FROM", "crowdsite@localhost")

DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "crowdsite.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "EXCEPTION_HANDLER": "crowdsite.api.errors.handle",
    "DEFAULT_SCHEMA_CLASS": "crowdsite.api.schema.CallSchema",
}
# Private networks that webhooks may reach, such as "10.1.0.0/16,127.0.0.1".
WEBHOOK_NETWORKS = environment.networks("CROWDSITE_WEBHOOK_NETWORKS")

_level = environment.choice("CROWDSITE_LOG_LEVEL", "warning", "info", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "crowdsite.common.logs.Discreet",
            "fmt": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "ERROR" if _level == "ERROR" else "WARNING"},
    "loggers": {
        "crowdsite": {"level": _level},
        "django.request": {"level": "ERROR"},
        # It warns, with a traceback, of what its own error then says in one line.
        "celery.worker.consumer": {"level": "ERROR"},
    },
}
