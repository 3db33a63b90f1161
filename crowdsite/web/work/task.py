"""What the labelling page is told about a project. Nothing here may name an item's file or ref."""

from typing import Any

from django.urls import reverse

from crowdsite.common.codes import digest
from crowdsite.labeling.leases import Card, picture_address
from crowdsite.labeling.models import Purpose
from crowdsite.labeling.queue import NO_CONTENT
from crowdsite.projects.models import Item, Member, Option, Project
from crowdsite.projects.schema import schema_of

REVISABLE = 10
PREVIEWED = 10
STAND_IN = Card("sample", "Your pictures or texts will appear here, one at a time.", "", Purpose.WORK)


def task_of(project: Project) -> dict[str, Any]:
    schema = schema_of(project)
    questions = [
        {
            "name": question.name,
            "kind": question.kind,
            "options": [_option(project, each) for each in schema.offered(question)],
        }
        for question in schema.questions
    ]
    return {
        "schema": project.schema_key,
        "offer": schema.offer_id,
        "questions": [question for question in questions if question["options"]],
    }


def recent_answers(member: Member) -> list[dict[str, Any]]:
    """The answers that the worker can go back to, oldest first. Hidden gold looks like the rest."""
    answers = member.answers.filter(imported=False, purpose__in=[Purpose.WORK, Purpose.GOLD])
    latest = answers.select_related("item").order_by("-pk")[:REVISABLE]
    return [{"card": _card(answer.item), "options": answer.options} for answer in latest][::-1]


def sample_cards(project: Project) -> list[dict[str, str]]:
    items = project.items.exclude(NO_CONTENT).filter(withdrawn=False).order_by("pk")[:PREVIEWED]
    return [_card(item) for item in items] or [STAND_IN.public()]


def _card(item: Item) -> dict[str, str]:
    address = picture_address(item.key, item.picture, item.image_url)
    return Card(item.key, item.text, address, Purpose.WORK).public()


def _option(project: Project, option: Option) -> dict[str, Any]:
    described: dict[str, Any] = {"id": option.pk, "name": option.name}
    if option.description:
        described["description"] = option.description
    if option.example:
        # Browsers keep pictures for an hour, so a replaced one needs a new address.
        path = reverse("option-example", args=[project.pk, option.pk])
        described["example"] = f"{path}?v={digest(option.example)[:8]}"
    return described
