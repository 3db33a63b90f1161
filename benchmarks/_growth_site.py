"""Measures one size of project in a site of its own, and prints the figures as JSON.

Usage: python -m benchmarks._growth_site answering ITEMS ANSWERED | refreshing KIND ITEMS
"""

import json
import sys
import time
from statistics import fmean

from benchmarks._pages_site import PER_ITEM, seed  # sets Django up, so it comes first

# isort: split
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from crowdsite.accounts.users import issue_token
from crowdsite.common.db import chunks
from crowdsite.labeling import intake
from crowdsite.projects.schema import schema_of
from tests.support.making import PUG, join, make_project, make_user, refit

TIMED_ANSWERS, WORKERS, REFRESHES = 500, 2000, 5


def answering(items: str, answered: str) -> dict[str, float]:
    """Time per answer through the API, for a worker who has already answered some items that are open."""
    project = make_project(items=1, overlap=5)
    for numbers in chunks(range(1, int(items)), 10_000):
        intake.add_items(project=project, items=[intake.NewItem(f"item-{n}", f"Text {n}") for n in numbers])
    worker, options = join(project), schema_of(project).parse(PUG)
    member = project.members.get(user=worker)
    for ids in chunks(project.items.order_by("pk").values_list("pk", flat=True)[: int(answered)]):
        intake.add_answers(project=project, answers=[intake.NewAnswer(pk, member.pk, options) for pk in ids])
    if int(answered):
        # An import sends items to the back of the queue. Here they must stand in the worker's way.
        project.items.update(ticket=F("pk"))
    client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {issue_token(user=worker)}"})
    address = f"/api/v1/projects/{project.pk}"
    client.get(f"{address}/task/")  # a process's first request loads the views
    started = time.perf_counter()
    held = client.post(f"{address}/next/").json()["items"]
    first, started = time.perf_counter() - started, time.perf_counter()
    for _ in range(TIMED_ANSWERS):
        body = {"item": held[0]["id"], "values": PUG}
        held = client.post(f"{address}/answers/", body, "application/json").json()["items"]
    return {"first": 1000 * first, "each": 1000 * (time.perf_counter() - started) / TIMED_ANSWERS}


def refreshing(kind: str, items: str) -> dict[str, float]:
    """Seconds for a run that reads, fits and writes everything, and on average for each further 1%."""
    step = PER_ITEM * int(items) // 100
    more_items = int(items) + REFRESHES * step // PER_ITEM
    project, later = seed(make_user("admin"), kind, more_items, WORKERS, REFRESHES * step)
    cold, times = project.runs.get(), []
    for new in chunks(later, step):
        intake.add_answers(project=project, answers=new)
        warm = refit(project)
        assert not warm.cold
        times.append(warm.seconds)
    return {"answers": cold.answers, "cold": cold.seconds, "warm": fmean(times)}


if __name__ == "__main__":
    call_command("migrate", verbosity=0)
    print(json.dumps({"answering": answering, "refreshing": refreshing}[sys.argv[1]](*sys.argv[2:])))
