"""Random codes for tokens, links and opaque ids."""

import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_hex(24)


def new_key() -> str:
    return secrets.token_hex(10)


def digest(secret: str) -> str:
    """What is stored in place of a secret. Secrets are random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
