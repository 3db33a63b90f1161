"""Two live projects, part answered by a simulated crowd through the same services as real workers."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from random import Random
from typing import Any

from django.utils import timezone

from aggregation.simulate import CPA_MIX, Crowd
from crowdsite.accounts.links import new_sign_in_path
from crowdsite.accounts.models import Role, User
from crowdsite.accounts.users import create_user
from crowdsite.common.db import writing
from crowdsite.consensus.models import Run
from crowdsite.consensus.refit import refit
from crowdsite.labeling import answers, handout, intake, leases, steering
from crowdsite.labeling.queue import lock_queue
from crowdsite.operations.demo import dogs, scenes
from crowdsite.projects.members import add_member
from crowdsite.projects.models import MemberRole, Project
from crowdsite.projects.questions import QuestionSpec, editing
from crowdsite.projects.schema import schema_of
from crowdsite.transfer.pictures import store_example, store_image

ITEMS, WORKERS, ROUNDS, ANSWERS_PER_ROUND = 100, 12, 5, 4
ROUND_TIME = timedelta(minutes=4)

Values = Mapping[str, Any]


def sign_in_paths() -> dict[str, str]:
    """Makes the demo unless it is there, and returns a new link for each role."""
    people = {role: _user(f"demo-{role}", role=role) for role in Role.values}
    owner = people[Role.REQUESTER]
    if not owner.owned_projects.exists():
        simulated = [_user(f"simulated-{number + 1:02}", is_simulated=True) for number in range(WORKERS)]
        for make in (_dogs, _scenes):
            project, truths = make(owner, Random(1))
            add_member(project=project, user=people[Role.ADMIN], role=MemberRole.MANAGER, by=owner)
            for user in (people[Role.WORKER], *simulated):
                add_member(project=project, user=user, by=owner)
            steering.publish(project=project, by=owner)
            _simulate(project, simulated, truths)
    return {role: new_sign_in_path(user=user) for role, user in people.items()}


def _user(name: str, **fields: Any) -> User:
    return User.objects.named(name).first() or create_user(username=name, **fields)


def _dogs(owner: User, random: Random) -> tuple[Project, dict[str, Values]]:
    project = steering.create_project(
        owner=owner,
        name="Dogs (demo)",
        instructions="Say which breed the dog is, and what its hair and size are.\n"
        "Long hair looks shaggy. A large dog is taller than the fence.",
        questions=[
            QuestionSpec("breed", "category", list(dogs.BREEDS)),
            QuestionSpec("hair", "feature", dogs.HAIR),
            QuestionSpec("size", "feature", dogs.SIZE),
        ],
        min_answers=2,
    )
    with editing(project):
        for option in project.questions.all()[0].options.all():
            option.description = dogs.BREEDS[option.name].description
            option.example = store_example(project, dogs.portrait(option.name))
            option.save()
    return project, _add_items(
        project, "dog", lambda: dogs.invent(random), lambda dog: dogs.draw(dog, random)
    )


def _scenes(owner: User, random: Random) -> tuple[Project, dict[str, Values]]:
    project = steering.create_project(
        owner=owner,
        name="Scenes (demo)",
        instructions="Tick everything that you can see in the picture.",
        questions=[QuestionSpec("tags", "labels", scenes.LABELS)],
        min_answers=2,
    )
    return project, _add_items(
        project,
        "scene",
        lambda: {"tags": scenes.invent(random)},
        lambda seen: scenes.draw(seen["tags"], random),
    )


def _add_items(
    project: Project, prefix: str, invent: Callable[[], Values], draw: Callable[[Any], bytes]
) -> dict[str, Values]:
    """Returns what each picture really shows, by item key."""
    truths = {f"{prefix}-{number + 1:03}.jpg": invent() for number in range(ITEMS)}
    intake.add_items(
        project=project, items=[store_image(project, ref, draw(seen)) for ref, seen in truths.items()]
    )
    return {key: truths[ref] for key, ref in project.items.values_list("key", "ref")}


def _simulate(project: Project, users: list[User], truths: dict[str, Values]) -> None:
    crowd, random = Crowd.of(len(users), CPA_MIX, seed=1), Random(1)
    for rounds_left in reversed(range(ROUNDS)):
        with writing():
            for worker in random.sample(
                list(range(len(users))) * ANSWERS_PER_ROUND, len(users) * ANSWERS_PER_ROUND
            ):
                for card in handout.next_items(user=users[worker], project_id=project.pk).cards[:1]:
                    answers.submit(
                        user=users[worker],
                        project_id=project.pk,
                        key=card.key,
                        choice=answers.Choice(_values(project, crowd, worker, truths[card.key])),
                        seconds=random.uniform(0.6, 1.5) if crowd.spammer[worker] else random.uniform(3, 9),
                    )
            leases.lapse(lock_queue(project.pk), project.leases.all())
        _refit(project, ago=rounds_left * ROUND_TIME)


def _refit(project: Project, *, ago: timedelta) -> None:
    """No task and no heartbeat: inside the demo's one transaction, a heartbeat would wait forever."""
    now = timezone.now()
    # Dated as if people had taken their time, so that the charts over time have a shape.
    run = Run.objects.create(project=project, status=Run.Status.RUNNING, created_at=now - ago, started_at=now)
    refit(run)
    run.record(status=Run.Status.DONE, finished_at=timezone.now())


def _values(project: Project, crowd: Crowd, worker: int, truth: Values) -> Values:
    schema, values = schema_of(project), dict[str, Any]()
    for question in schema.questions:
        options, right = [option.name for option in schema.options_of(question)], truth[question.name]
        if question.kind == "labels":
            values[question.name] = crowd.answer_set(worker, right, options)
        else:
            values[question.name] = crowd.answer(worker, right, options, feature=question != schema.main)
    return values
