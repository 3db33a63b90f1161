"""Changing options. Answers point to option ids, so none of this touches an answer."""

from collections.abc import Mapping
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction

from aggregation.text import clean, fold
from crowdsite.common.checks import save_checked
from crowdsite.common.db import execute_many
from crowdsite.common.errors import Refused
from crowdsite.projects.models import Hint, Option, Project, Question
from crowdsite.projects.questions import editing


def change_option(
    *, project: Project, option: Option, name: str | None = None, description: str | None = None
) -> None:
    with editing(project):
        option.refresh_from_db()
        if name is not None:
            others = option.question.options.exclude(pk=option.pk).values_list("name", flat=True)
            if fold(name) in map(fold, others):
                raise Refused(f"Another option is called {clean(name)!r} already.", field="name")
            option.name = clean(name)
        if description is not None:
            option.description = clean(description)
        save_checked(option, only=["name", "description"])


def set_example(*, project: Project, option: Option, stored_name: str) -> None:
    """Takes a picture that is in storage already, or "" for none. The one it replaces is deleted."""
    with editing(project):
        option.refresh_from_db(fields=["example"])
        if option.example != stored_name:
            discard_example(option)
        option.example = stored_name
        option.save(update_fields=["example"])


def discard_example(option: Option) -> None:
    if option.example:
        transaction.on_commit(partial(default_storage.delete, option.example), robust=True)


def move_option(*, project: Project, option: Option, place: int) -> None:
    """Places count from 1. One beyond either end means that end."""
    with editing(project):
        order = list(option.question.options.exclude(pk=option.pk).values_list("pk", "position"))
        order.insert(min(max(place - 1, 0), len(order)), (option.pk, -1))
        _renumber(order)


def sort_options(*, project: Project, question: Question) -> None:
    with editing(project):
        options = sorted(question.options.all(), key=lambda option: fold(option.name))
        _renumber([(option.pk, option.position) for option in options])


def set_hints(*, project: Project, feature: Question, usual: Mapping[int, int | None]) -> None:
    """Takes the feature's usual option id by category id. None forgets; other categories keep theirs."""
    with editing(project):
        categories = Option.objects.filter(question__project=project, question__kind=Question.Kind.CATEGORY)
        values = Option.objects.filter(
            question=feature, question__project=project, question__kind=Question.Kind.FEATURE
        )
        known_values = {None, *values.values_list("pk", flat=True)}
        if set(usual) - set(categories.values_list("pk", flat=True)) or set(usual.values()) - known_values:
            raise Refused("A hint joins one of this project's categories to an option of a feature.")
        Hint.objects.filter(category__in=list(usual), value__question=feature).delete()
        Hint.objects.bulk_create(Hint(category_id=pk, value_id=value) for pk, value in usual.items() if value)


def _renumber(order: list[tuple[int, int]]) -> None:
    execute_many(
        "UPDATE projects_option SET position = %s WHERE id = %s",
        ((place, pk) for place, (pk, position) in enumerate(order, 1) if place != position),
    )
