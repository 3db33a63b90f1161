import atexit
import os
import shutil
import tempfile

# The tests never touch a site that the shell names. `python -m tests.support.servers` gives them servers.
for name in list(os.environ):
    if name.startswith(("CROWDSITE_", "EMAIL_")) and not name.startswith("CROWDSITE_TESTS_"):
        del os.environ[name]
os.environ["DATABASE_URL"] = os.environ.get("CROWDSITE_TESTS_POSTGRES", "")
os.environ["REDIS_URL"] = os.environ.get("CROWDSITE_TESTS_REDIS", "")
os.environ["CROWDSITE_DATA_DIR"] = tempfile.mkdtemp(prefix="crowdsite-test-")
atexit.register(shutil.rmtree, os.environ["CROWDSITE_DATA_DIR"], ignore_errors=True)
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop running in the tests' thread

from crowdsite.settings import *  # noqa: E402, F403
from crowdsite.settings import DATA_DIR, DATABASES  # noqa: E402

# A file, not memory, so that threads meet the same locks as in production.
on_sqlite = "sqlite" in DATABASES["default"]["ENGINE"]
DATABASES["default"]["TEST"] = {
    "NAME": str(DATA_DIR / "test.sqlite3") if on_sqlite else f"test_{os.getpid()}"
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
