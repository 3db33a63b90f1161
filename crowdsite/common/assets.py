import hashlib
from importlib.metadata import version
from pathlib import Path

PACKAGES_WITH_STATIC_FILES = ("django", "django-htmx", "djangorestframework", "drf-spectacular-sidecar")


def fingerprint(folder: Path) -> str:
    """Changes with any static file. As a folder in their addresses, it also covers imports by scripts."""
    digest = hashlib.sha256(" ".join(map(version, PACKAGES_WITH_STATIC_FILES)).encode())
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            digest.update(bytes(path.relative_to(folder)) + path.read_bytes())
    return digest.hexdigest()[:12]
