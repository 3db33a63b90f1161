import logging
import re

SECRETS = re.compile(
    r"""
    (?<=/enter/)[^\s/]+ | (?<=/join/)[^\s/]+ | (?<=/reset/)[^\s/]+ | (?<=/invitation/)[^\s/]+  # links
    | (?<=/\?)\S+                                                                  # a page's parameters
    | (?<=://)[^\s/@]*:[^\s/@]+(?=@)                                               # a server's password
    """,
    re.VERBOSE,
)


class Discreet(logging.Formatter):
    """Whoever reads the log must not be able to sign in with it."""

    def format(self, record: logging.LogRecord) -> str:
        return SECRETS.sub("***", super().format(record))
