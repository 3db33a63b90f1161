"""Cloning a project. The clone shares no row and no file with its source, and has no answers or people."""

from dataclasses import replace

from django.core.files.storage import default_storage

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.consensus.models import Cloning
from crowdsite.labeling import intake, steering
from crowdsite.labeling.queue import NO_CONTENT
from crowdsite.labeling.truths import NewTruth, set_truths
from crowdsite.projects.models import Hint, Item, Offer, Option, Project, Truth
from crowdsite.projects.questions import QuestionSpec, editing, offer_for
from crowdsite.projects.schema import schema_of

ITEMS_PER_STEP = 500


def clone_project(*, project: Project, name: str, with_items: bool, by: User) -> Project:
    """Returns a draft that `by` owns. Its items follow in the background."""
    schema = schema_of(project)
    questions = [
        QuestionSpec(question.name, question.kind, [option.name for option in schema.options_of(question)])
        for question in schema.questions
    ]
    settings = {setting: getattr(project, setting) for setting in steering.SETTINGS} | {"name": name}
    with writing():
        clone = steering.create_project(owner=by, questions=questions, **settings)
        twins: dict[int, Option] = {}
        for old, new in zip(schema.questions, clone.questions.all(), strict=True):
            twins.update(
                zip([option.pk for option in schema.options_of(old)], new.options.all(), strict=True)
            )
        with editing(clone):
            for pk, twin in twins.items():
                option = schema.options[pk]
                if option.description or option.retired:
                    twin.description, twin.retired = option.description, option.retired
                    twin.save(update_fields=["description", "retired"])
            hints = Hint.objects.filter(category__question__project=project).values_list("category", "value")
            Hint.objects.bulk_create(
                Hint(category=twins[category], value=twins[value])
                for category, value in hints
                if category in twins and value in twins
            )
        log(by, "project cloned", f"from {project.name}", project_id=clone.pk)
        if with_items:
            ids = {pk: twin.pk for pk, twin in twins.items()}
            Cloning.objects.create(project=clone, source=project, options=ids).send()
    # Outside the transaction, since storage may be slow.
    illustrated = [twins[pk] for pk, option in schema.options.items() if option.example]
    for pk, twin in twins.items():
        twin.example = _copy_file(schema.options[pk].example, clone)
    with editing(clone):
        Option.objects.bulk_update(illustrated, ["example"], batch_size=500)
    return clone


def copy_items(job: Cloning) -> None:
    """Safe to repeat after a crash: it goes on from the last step that was saved."""
    clone = job.project
    items = Item.objects.filter(project=job.source_id, withdrawn=False).exclude(NO_CONTENT).order_by("pk")
    while step := list(items.filter(pk__gt=job.last_item)[:ITEMS_PER_STEP]):
        copies = [_copy_item(item, clone) for item in step]
        with writing():
            job.record(last_item=step[-1].pk)
            taken = {item.ref for item in intake.add_items(project=clone, items=copies)}
            _copy_gold(job, [item for item in step if item.ref not in taken])


def _copy_item(item: Item, clone: Project) -> intake.NewItem:
    copy = intake.NewItem(item.ref, item.text, item.image_url, checksum=item.checksum, extra=item.extra)
    if not item.picture:
        return copy
    copy = replace(
        copy,
        original=_copy_file(item.original, clone),
        picture=_copy_file(item.picture, clone),
        thumbnail=_copy_file(item.thumbnail, clone),
    )
    if not copy.picture:
        raise Refused(f"The picture of {item.ref!r} is missing from storage.")
    return copy


def _copy_gold(job: Cloning, items: list[Item]) -> None:
    gold = Truth.objects.filter(item__in=items).exclude(use=Truth.Use.DECISION)
    rows = list(gold.values_list("item__ref", "options", "explanation", "use", "reviewed", "offer"))
    ids = dict(job.project.items.filter(ref__in=[row[0] for row in rows]).values_list("ref", "pk"))
    groups: dict[tuple[str, bool], list[NewTruth]] = {}
    offers = {
        offer.pk: offer_for(job.project, filter(None, map(job.options.get, map(str, offer.options)))).pk
        for offer in Offer.objects.filter(pk__in={row[-1] for row in rows})
    }
    for ref, options, explanation, use, reviewed, offer_id in rows:
        twins = [job.options.get(str(pk)) for pk in options]
        # The source may have added an option since the cloning, or brought one back.
        if all(twins) and not schema_of(job.project).retired_among(twins):
            truth = NewTruth(ids[ref], twins, explanation, offers.get(offer_id))
            groups.setdefault((use, reviewed), []).append(truth)
    for (use, reviewed), truths in groups.items():
        set_truths(project=job.project, truths=truths, use=use, reviewed=reviewed, by=job.project.owner)


def _copy_file(name: str, clone: Project) -> str:
    """The copy's name, or "" if there is no such file."""
    if not name:
        return ""
    try:
        with default_storage.open(name) as file:
            return default_storage.save(f"projects/{clone.pk}/{name.split('/', 2)[-1]}", file)
    except FileNotFoundError:
        return ""
