"""A project's items and gold."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from aggregation.text import clean, quoted
from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.paging import Counted
from crowdsite.api.parsing import is_multipart
from crowdsite.api.shapes import Search, Shape, Strict, Values, valid
from crowdsite.api.views.data_imports import ImportShown, Upload, import_files
from crowdsite.api.views.results import Content
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.labeling.steering import set_withdrawn
from crowdsite.labeling.truths import MAX_EXPLANATION, NewTruth, remove_truth, set_truths
from crowdsite.projects.models import Item, MemberRole, Project, Truth
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import listing
from crowdsite.transfer.importing.item_tables import add_listed
from crowdsite.transfer.importing.matching import item_ids
from crowdsite.transfer.models import Import

MAX_GOLD_PER_CALL = 2000
LISTED_PROBLEMS = 1000
MANAGER = MemberRole.MANAGER


class ItemSearch(Search):
    show = serializers.ChoiceField(list(filter(None, listing.VIEWS)), required=False)


class NewItem(Shape):
    ref = serializers.CharField(required=False, help_text="Your own name for it. Further keys are kept.")
    text = serializers.CharField(required=False)
    image_url = serializers.CharField(required=False)


class ItemShown(Content):
    answers = serializers.IntegerField(source="answered")
    outcome = serializers.CharField()
    withdrawn = serializers.BooleanField()


class ItemChange(Strict):
    withdrawn = serializers.BooleanField()


class Added(Shape):
    added = serializers.IntegerField()
    already_here = serializers.IntegerField(required=False)
    left_out = serializers.IntegerField(required=False)
    copies = serializers.IntegerField(required=False)
    problems = serializers.ListField(child=serializers.DictField(), required=False)
    notes = serializers.ListField(child=serializers.CharField(), required=False)


class Withdrawn(Shape):
    withdrawn = serializers.IntegerField()


class NewGold(Strict):
    item = serializers.CharField(help_text="The item's ref.")
    values = Values()
    explanation = serializers.CharField(default="", allow_blank=True, max_length=MAX_EXPLANATION)
    training = serializers.BooleanField(default=False)


class Gold(Shape):
    item_id = serializers.IntegerField()
    item = serializers.CharField(source="item.ref")
    values = Values(source="options")
    explanation = serializers.CharField(allow_blank=True)
    training = serializers.SerializerMethodField()

    def get_training(self, truth: Truth) -> bool:
        return truth.use == Truth.Use.TRAINING


ADDING: dict[str, Any] = {
    "files": Upload,
    "bulk": True,
    "reply": Added,
    "status": 201,
    "also": [(200, Added), (202, ImportShown)],
}


@call(MANAGER, query=ItemSearch, reply=ItemShown, paged=True)
def list_items(request: Request, project: Project, query: dict[str, Any]) -> Any:
    """The items, in the order in which they were added."""
    items = listing.find_items(project, query)
    return items if query["q"] or "show" in query else Counted(items, project.queue.size)


@call(MANAGER, takes=NewItem(many=True), **ADDING)
def add_items(request: Request, project: Project) -> Response:
    """Add a JSON list of texts or addresses, or upload pictures, zips and tables.

    With files, the reply is an import: 201 if it has finished, and 202 if it goes on in the background.
    """
    if is_multipart(request):
        return import_files(request, project, Import.Kind.ITEMS)
    tally = add_listed(project=project, records=request.data)
    counts = {name: tally.counts[name] for name in ("added", "already_here", "left_out", "copies")}
    found = sorted(tally.findings, key=lambda finding: finding.line or 0)[:LISTED_PROBLEMS]
    if counts["left_out"] and not counts["added"] and not counts["already_here"]:
        raise Refused(f"No item was added. Item {found[0].line}: {found[0].cause}")
    problems = [{"line": line, "cause": cause, "left_out": left_out} for _, line, cause, left_out in found]
    reply = counts | {"problems": problems, "notes": tally.notes}
    return Response(reply, status.HTTP_201_CREATED if counts["added"] else status.HTTP_200_OK)


@call(MANAGER, reply=ItemShown)
def read_item(request: Request, project: Project, item_id: int) -> Item:
    """One item."""
    return get_object_or_404(project.items, pk=item_id)


@call(MANAGER, body=ItemChange, reply=ItemShown)
def change_item(request: Request, project: Project, item_id: int, body: dict[str, Any]) -> Item:
    """Withdraw an item, so that it is no longer handed out, or put it back."""
    found = get_object_or_404(project.items, pk=item_id)
    if body:
        set_withdrawn(item=found, by=user_of(request), **body)
        found.refresh_from_db()
    return found


@call(MANAGER, reply=Withdrawn)
def withdraw_duplicates(request: Request, project: Project) -> dict[str, int]:
    """Withdraw every item that has the same content as an earlier one."""
    return {"withdrawn": listing.withdraw_duplicates(project=project, by=user_of(request))}


@call(MANAGER, query=Search, reply=Gold, paged=True)
def list_gold(request: Request, project: Project, query: dict[str, Any]) -> Any:
    """The items whose right answers train and test workers."""
    return listing.find_gold(project, query)


@call(MANAGER, takes=NewGold(many=True), **ADDING)
def set_gold(request: Request, project: Project) -> Response:
    """Set gold from a file, or from a JSON list that is stored whole or not at all."""
    if is_multipart(request):
        return import_files(request, project, Import.Kind.GOLD)
    rows = valid(NewGold(data=request.data, many=True, max_length=MAX_GOLD_PER_CALL))  # type: ignore[call-arg]
    _set_gold(request, project, rows)
    return Response({"added": len(rows)}, status.HTTP_201_CREATED)


@call(MANAGER)
def remove_gold(request: Request, project: Project, item_id: int) -> None:
    """Remove an item's gold. The item stays, and is labelled like any other."""
    truth = get_object_or_404(listing.find_gold(project, {}), item=item_id)
    remove_truth(item=truth.item, by=user_of(request))


def _set_gold(request: Request, project: Project, rows: list[dict[str, Any]]) -> None:
    schema, ids = schema_of(project), item_ids(project, [clean(row["item"]) for row in rows])
    by_use: dict[str, list[NewTruth]] = {Truth.Use.GOLD: [], Truth.Use.TRAINING: []}
    for number, row in enumerate(rows):
        if clean(row["item"]) not in ids:
            raise Refused(f"This project has no item {quoted(row['item'])}.", field=f"{number}.item")
        try:
            options = schema.parse(row["values"])
        except Refused as error:
            raise Refused(str(error), field=f"{number}.values") from error
        truth = NewTruth(ids[clean(row["item"])], options, row["explanation"])
        by_use[Truth.Use.TRAINING if row["training"] else Truth.Use.GOLD].append(truth)
    with writing():
        for use, truths in by_use.items():
            set_truths(project=project, truths=truths, use=use, reviewed=False, by=user_of(request))
