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

    from django.core.management import execute_from_command_line

    os.environ["DJANGO_SETTINGS_MODULE"] = "crowdsite.settings"
    execute_from_command_line(["crowdsite", name, *words])
    return 0
