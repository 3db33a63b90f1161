"""Fills a site with a simulated project and prints the time of each page as JSON.

Usage: python -m benchmarks._pages_site KIND ITEMS WORKERS, with CROWDSITE_DATA_DIR set. A folder that
already has the project is only timed.
"""

import json
import os
import sys
import time
from random import Random
from statistics import median

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "crowdsite.settings"
django.setup()

from django.core.management import call_command  # noqa: E402
from django.test import Client  # noqa: E402

from aggregation import simulate  # noqa: E402
from crowdsite.accounts.models import User  # noqa: E402
from crowdsite.accounts.users import create_user  # noqa: E402
from crowdsite.common.db import chunks  # noqa: E402
from crowdsite.consensus import tasks  # noqa: E402
from crowdsite.consensus.models import Run  # noqa: E402
from crowdsite.labeling import intake, steering  # noqa: E402
from crowdsite.projects.models import Project  # noqa: E402
from crowdsite.projects.questions import QuestionSpec  # noqa: E402
from crowdsite.projects.schema import schema_of  # noqa: E402

PER_ITEM, LABELS, REPEATS = 5, 20, 5
CALLS = ["progress/", "items/", "results/", "results/?order=doubtful", "workers/", "review/", "payouts/due/"]


def seed(
    owner: User, kind: str, items: int, workers: int, held_back: int = 0
) -> tuple[Project, list[intake.NewAnswer]]:
    """A fitted project, and some of its crowd's answers, drawn at random, that have not come in yet."""
    make = simulate.categories if kind == "category" else simulate.label_sets
    answers = make(items, workers, LABELS, PER_ITEM, seed=1).answers
    questions = [QuestionSpec("label", kind, list(answers.labels))]
    questions += [QuestionSpec(one.name, "feature", list(one.options)) for one in answers.features]
    project = steering.create_project(owner=owner, name=f"Simulated {kind}", questions=questions)
    for names in chunks(answers.items):
        intake.add_items(project=project, items=[intake.NewItem(ref, f"The text of {ref}") for ref in names])
    steering.publish(project=project, by=owner)
    project.refresh_from_db()
    schema, item_ids, member_ids = schema_of(project), dict(project.items.values_list("ref", "pk")), {}
    for names in chunks(answers.workers):
        member_ids |= intake.member_ids(project=project, names=names)
    main, *others = ([option.pk for option in schema.options_of(one)] for one in schema.questions)
    ticks, starts = answers.ticked.indices.tolist(), answers.ticked.indptr.tolist()

    def answer(row: int) -> intake.NewAnswer:
        options = [main[code] for code in ticks[starts[row] : starts[row + 1]]]
        options += [ids[one.value[row]] for ids, one in zip(others, answers.features, strict=True)]
        item, worker = answers.items[answers.item[row]], answers.workers[answers.worker[row]]
        return intake.NewAnswer(item_ids[item], member_ids[worker], sorted(options))

    later = Random(0).sample(range(len(answers)), held_back)
    absent = set(later)
    for rows in chunks(
        (row for row in answers.item.argsort(kind="stable").tolist() if row not in absent), 10_000
    ):
        intake.add_answers(project=project, answers=[answer(row) for row in rows])
    tasks.refit(Run.objects.create(project=project, cold=True).pk)
    return project, list(map(answer, later))


def addresses(project: Project) -> dict[str, str]:
    schema, base = schema_of(project), project.get_absolute_url()
    label = schema.options_of(schema.main)[0].name
    item, member = project.items.latest("pk"), project.members.latest("answered")
    return {
        "Overview": base,
        "Results": f"{base}results/",
        "Results, table, doubtful first": f"{base}results/?view=table&order=doubtful",
        "Results of one label": f"{base}results/?label={label}",
        "Results, disputed": f"{base}results/?disputed=1",
        "Results that differ from the vote": f"{base}results/?differs=1",
        "Results, 50% to 60% confidence": f"{base}results/?min_confidence=0.5&max_confidence=0.6",
        "Search, common word": f"{base}results/?q=text",
        "Search, one match": f"{base}results/?q={item.ref}",
        "Item": f"{base}items/{item.pk}/",
        "Workers": f"{base}workers/",
        "Workers by quality": f"{base}workers/?sort=quality",
        "Workers on one label": f"{base}workers/?label={label}",
        "Worker": f"{base}workers/{member.pk}/",
        "Labels": f"{base}labels/",
        "Runs": f"{base}runs/",
        "Review": f"{base}review/",
        "Audit": f"{base}audit/",
        "Data": f"{base}data/",
        "People": f"{base}people/",
        "Items": f"{base}data/items/",
        "Gold": f"{base}data/gold/",
        "Downloads": f"{base}data/downloads/",
        "Payouts": f"{base}data/payouts/",
        "Labelling": f"{base}work/",
        "Checklist": f"{base}publish/",
        "Setup": f"{base}setup/",
        "Projects": "/",
        "Site": "/site/",
        "Site's workers": "/site/workers/?sort=quality",
        "Users": "/site/users/",
        "Django's admin: results": "/admin/consensus/result/",
        "Django's admin: answers": "/admin/labeling/answer/",
        "Django's admin: items": "/admin/projects/item/",
        "Metrics": "/metrics",
    } | {f"API {call}": f"/api/v1{base}{call}" for call in CALLS}


def milliseconds(client: Client, address: str, **headers: str) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        response = client.get(address, headers=headers)
        times.append(time.perf_counter() - start)
        if response.status_code not in (200, 204):
            raise RuntimeError(f"{address} answered {response.status_code}")
    return 1000 * median(times)


def main(kind: str, items: int, workers: int) -> None:
    call_command("migrate", verbosity=0)
    if not Project.objects.exists():
        seed(create_user(username="admin", role="admin"), kind, items, workers)
    project = Project.objects.get()
    client = Client(SERVER_NAME="localhost")
    client.force_login(project.owner)
    times = {name: milliseconds(client, address) for name, address in addresses(project).items()}
    page = client.get(project.get_absolute_url()).text
    stamp = page.partition('data-stamp="')[2].partition('"')[0]
    times["Overview's poll, nothing new"] = milliseconds(client, project.get_absolute_url(), Shown=stamp)
    print(json.dumps(times))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
