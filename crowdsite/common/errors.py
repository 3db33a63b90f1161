"""What services raise. Pages and the API turn these into messages and status codes."""

from aggregation.errors import InputError


class Refused(InputError):
    """Bad input. `field` names the form field or JSON key at fault, if there is one."""

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Conflict(Refused):
    """The input is well formed, but contradicts what is stored."""
