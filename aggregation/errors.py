class InputError(ValueError):
    """Something the caller can fix. The message is one line that names the cause."""
