"""Small projects, made through the same services that pages call."""

from itertools import count

from crowdsite.accounts.users import create_user
from crowdsite.consensus import tasks
from crowdsite.consensus.models import Result, Run
from crowdsite.labeling import answers, handout, intake, steering
from crowdsite.projects.members import add_member
from crowdsite.projects.questions import QuestionSpec
from crowdsite.projects.schema import schema_of

DOGS = [
    QuestionSpec("breed", "category", ["Pug", "Husky", "Beagle"]),
    QuestionSpec("hair", "feature", ["Short", "Long"]),
    QuestionSpec("size", "feature", ["Small", "Large"]),
]
SCENES = [QuestionSpec("tags", "labels", ["sky", "sun", "tree", "water"])]
PUG = {"breed": "Pug", "hair": "Short", "size": "Small"}
HUSKY = {"breed": "Husky", "hair": "Long", "size": "Large"}

_numbers = count(1)


def make_user(role="worker", name=None, **fields):
    return create_user(username=name or f"{role}{next(_numbers)}", role=role, **fields)


def make_project(questions=DOGS, *, items=3, overlap=None, live=True, owner=None, **settings):
    """Its items are texts, with the refs item-0, item-1 and so on. `overlap` fixes the answers per item."""
    if overlap:
        settings |= {"min_answers": overlap, "max_answers": overlap}
    owner = owner or make_user("requester")
    project = steering.create_project(owner=owner, questions=questions, **{"name": "Dogs"} | settings)
    intake.add_items(project=project, items=[intake.NewItem(f"item-{n}", f"Text {n}") for n in range(items)])
    if live and items:
        steering.publish(project=project, by=owner)
    return project


def join(project, role="worker", name=None, **fields):
    """A new user who is a member of the project."""
    user = make_user(name=name, **fields)
    add_member(project=project, user=user, role=role, by=project.owner)
    return user


def hand(user, project):
    return handout.next_items(user=user, project_id=project.pk)


def submit(user, project, key, values=PUG):
    return answers.submit(user=user, project_id=project.pk, key=key, choice=answers.Choice(values), seconds=5)


def work(user, project, values=PUG, limit=10_000):
    """Answers until there is no work, and returns the texts seen. `values` may be a function of the text."""
    seen, cards = [], hand(user, project).cards
    while cards and len(seen) < limit:
        seen.append(cards[0].text)
        given = values(cards[0].text) if callable(values) else values
        cards = submit(user, project, cards[0].key, given).hand.cards
    return seen


def import_answers(project, rows):
    """Takes (item ref, worker name, values) rows."""
    items, schema = dict(project.items.values_list("ref", "pk")), schema_of(project)
    members = intake.member_ids(project=project, names=[name for _, name, _ in rows])
    new = [intake.NewAnswer(items[ref], members[name], schema.parse(values)) for ref, name, values in rows]
    return intake.add_answers(project=project, answers=new)


def refit(project, *, cold=False, expect="done"):
    """Runs the Celery task's own code in this process."""
    run = Run.objects.filter(project=project, status="queued").first()
    run = run or Run.objects.create(project=project, cold=cold)
    tasks.refit(run.pk)
    run.refresh_from_db()
    assert run.status == expect, run.error
    return run


def results(project):
    """Item ref → the values that are showing."""
    rows = Result.objects.of_run(Run.current(project)).select_related("item")
    return {row.item.ref: schema_of(project).values(row.options) for row in rows}
