"""Setting and removing gold and reviewers' decisions."""

from collections.abc import Iterable
from dataclasses import dataclass

from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.db import chunks, writing
from crowdsite.common.errors import Refused
from crowdsite.labeling.models import Queue
from crowdsite.labeling.qualifying import start_over
from crowdsite.labeling.queue import lock_queue, reconsider
from crowdsite.projects.models import Item, Project, Truth
from crowdsite.projects.questions import offer_for
from crowdsite.projects.schema import Schema, schema_of

MAX_EXPLANATION = 5000


@dataclass(frozen=True)
class NewTruth:
    item_id: int
    options: list[int]
    explanation: str = ""
    offer_id: int | None = None  # by default, every label that the project has now


def offer_of_every_label(project: Project) -> int | None:
    """What a truth that is set now speaks of. Retired labels count, since a reviewer can strike one out."""
    if project.kind != Project.Kind.LABELS:
        return None
    with writing():
        return offer_for(project, schema_of(project).options).pk


def set_truths(
    *, project: Project, truths: Iterable[NewTruth], use: str, reviewed: bool, by: User | None
) -> None:
    """Replaces any earlier truth of these items. `reviewed` means chosen for being doubtful."""
    if use not in Truth.Use.values:
        raise Refused(f"The use is one of: {', '.join(Truth.Use.values)}.", field="use")
    schema, every_label = schema_of(project), offer_of_every_label(project)
    for chunk in chunks(truths):
        rows = {
            truth.item_id: Truth(
                project=project,
                item_id=truth.item_id,
                options=checked_options(schema, truth.options, use),
                offer_id=truth.offer_id or every_label,
                explanation=_checked(truth.explanation),
                use=use,
                reviewed=reviewed,
                author=by,
            )
            for truth in chunk
        }
        with writing():
            queue = lock_queue(project.pk)
            refs = dict(project.items.filter(pk__in=rows).values_list("pk", "ref"))
            if len(refs) < len(rows):
                raise Refused("That item is not in this project.", field="item")
            Truth.objects.filter(item__in=rows).delete()
            Truth.objects.bulk_create(rows.values())
            _follow(project, queue, list(rows))
            if use != Truth.Use.DECISION:
                start_over(project, queue)
            first = chunk[0].item_id
            detail = f"{refs[first]}: {schema.values(rows[first].options)}"
            log(by, f"{use} set", detail if len(rows) == 1 else f"{len(rows)} items", project_id=project.pk)


def remove_truth(*, item: Item, by: User) -> None:
    with writing():
        queue = lock_queue(item.project_id)
        truth = Truth.objects.filter(item=item).first()
        if truth:
            truth.delete()
            _follow(item.project, queue, [item.pk])
            detail = f"{item.ref}: {schema_of(item.project).values(truth.options)}"
            log(by, f"{truth.use} removed", detail, project_id=item.project_id)


def checked_options(schema: Schema, options: list[int], use: str) -> list[int]:
    options = schema.check(options)
    if use != Truth.Use.DECISION and (retired := schema.retired_among(options)):
        raise Refused(
            f"{retired[0]!r} is retired, so workers could only get this gold wrong. Bring it back first.",
            field="options",
        )
    return options


def _checked(explanation: str) -> str:
    if len(explanation) > MAX_EXPLANATION or "\0" in explanation:
        raise Refused(f"An explanation is text of up to {MAX_EXPLANATION:,} characters.", field="explanation")
    return explanation


def _follow(project: Project, queue: Queue, item_ids: list[int]) -> None:
    queue.has_gold = project.truths.filter(use=Truth.Use.GOLD).exists()
    queue.save(update_fields=["has_gold"])
    reconsider(project, item_ids)
