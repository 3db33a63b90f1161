"""The `crowdsite` command. Django is loaded only for the commands that need a site."""

import os
import sys

from aggregation import commands

USAGE = """\
usage: crowdsite COMMAND [--help]

  up          run the site: web, worker, beat and broker
  adduser     create a user, with an API token or a sign-in link
  aggregate   turn a file of answers into consensus labels
  convert     print another tool's answers in the plain format
  replay      run the collection policy over recorded answers
  simulate    make a simulated crowd
  backup      save the site
  restore     bring a saved site back

Django's own commands work too: see `crowdsite help`."""


def main() -> int:
    name, *words = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print(USAGE)
        return 0
    if name in commands.names():
        return commands.run(name, words)
    return _run_site_command(name, words)


def _run_site_command(name: str, words: list[str]) -> int:
    os.environ["DJANGO_SETTINGS_MODULE"] = "crowdsite.settings"
    # The site's fits use threads of their own. BLAS's would only idle, and do not survive a fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from crowdsite.common.db import is_outage

    try:
        django.setup()
        execute_from_command_line(["crowdsite", name, *words])
    except KeyboardInterrupt:
        return 130
    except ImproperlyConfigured as error:
        sys.exit(f"crowdsite: {error}")
    except Exception as error:
        if "--traceback" in words or not is_outage(error):
            raise
        cause = " ".join(str(error).partition("\n")[0].split())
        if isinstance(error, OSError):
            sys.exit(f"crowdsite: {cause}")
        source = "DATABASE_URL's database" if os.environ.get("DATABASE_URL") else "The database"
        sys.exit(f"crowdsite: {source} cannot be used: {cause}")
    return 0
