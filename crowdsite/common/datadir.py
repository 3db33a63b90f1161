"""The one folder that holds a site's database, media and secret key."""

import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

KEY_FILE = "secret-key"


def data_dir() -> Path:
    folder = Path(os.environ.get("CROWDSITE_DATA_DIR") or "crowdsite-data").expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"{folder} cannot be the data folder: {error.strerror}.") from error
    return folder


def secret_key(folder: Path) -> str:
    path = folder / KEY_FILE
    try:
        if not path.exists():
            # Linking publishes a whole file, and only one of several starting processes wins.
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, path)
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"{path} cannot hold the secret key: {error.strerror}.") from error


def broker_socket(folder: Path, key: str) -> Path:
    """Outside the data folder, because a socket's path is limited to about 100 bytes."""
    name = hashlib.sha256(key.encode() + bytes(folder)).hexdigest()[:16]
    return Path("/tmp") / f"crowdsite-{name}" / "broker.sock"
