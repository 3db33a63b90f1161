"""A project's items and gold."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers, status
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from aggregation.text import clean, quoted
from crowdsite.api.authentication import user_of
from crowdsite.api.views.data_common import managed, paginated
from crowdsite.api.views.data_imports import import_files, is_multipart
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.labeling.steering import set_withdrawn
from crowdsite.labeling.truths import MAX_EXPLANATION, NewTruth, remove_truth, set_truths
from crowdsite.projects.models import Item, Project, Truth
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import listing
from crowdsite.transfer.importing.item_tables import add_listed
from crowdsite.transfer.importing.matching import item_ids
from crowdsite.transfer.models import Import

MAX_GOLD_PER_CALL = 2000
LISTED_PROBLEMS = 1000


class ItemChange(serializers.Serializer[Any]):
    withdrawn = serializers.BooleanField()


class NewGold(serializers.Serializer[Any]):
    item = serializers.CharField(help_text="The item's ref.")
    values = serializers.DictField()  # type: ignore[assignment]
    explanation = serializers.CharField(default="", allow_blank=True, max_length=MAX_EXPLANATION)
    training = serializers.BooleanField(default=False)


@api_view(["GET", "POST"])
@parser_classes([JSONParser, MultiPartParser])
def items(request: Request, project_id: int) -> Response:
    """Lists items, or adds them: a JSON list of texts or addresses, or pictures, zips and tables as files."""
    project = managed(request, project_id)
    if request.method != "POST":
        return paginated(request, listing.find_items(project, request.query_params.dict()), _item)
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


@api_view(["GET", "PATCH"])
def item(request: Request, project_id: int, item_id: int) -> Response:
    """One item. `{"withdrawn": true}` stops it being handed out, and false puts it back."""
    found = get_object_or_404(managed(request, project_id).items, pk=item_id)
    if request.method == "PATCH":
        change = ItemChange(data=request.data)
        change.is_valid(raise_exception=True)
        set_withdrawn(item=found, withdrawn=change.validated_data["withdrawn"], by=user_of(request))
        found.refresh_from_db()
    return Response(_item(found))


@api_view(["POST"])
def withdraw_duplicates(request: Request, project_id: int) -> Response:
    """Withdraws every item that has the same content as an earlier one."""
    count = listing.withdraw_duplicates(project=managed(request, project_id), by=user_of(request))
    return Response({"withdrawn": count})


@api_view(["GET", "POST"])
@parser_classes([JSONParser, MultiPartParser])
def gold(request: Request, project_id: int) -> Response:
    """Lists gold, or sets it: from a file, or from a JSON list that is stored whole or not at all."""
    project = managed(request, project_id)
    if request.method != "POST":
        rows = listing.find_gold(project, request.query_params.dict())
        return paginated(request, rows, lambda truth: _gold(project, truth))
    if is_multipart(request):
        return import_files(request, project, Import.Kind.GOLD)
    body = NewGold(data=request.data, many=True, max_length=MAX_GOLD_PER_CALL)  # type: ignore[call-arg]
    body.is_valid(raise_exception=True)
    _set_gold(request, project, body.validated_data)
    return Response({"added": len(body.validated_data)}, status.HTTP_201_CREATED)


@api_view(["DELETE"])
def gold_item(request: Request, project_id: int, item_id: int) -> Response:
    """The item stays, and is labelled like any other."""
    truth = get_object_or_404(listing.find_gold(managed(request, project_id), {}), item=item_id)
    remove_truth(item=truth.item, by=user_of(request))
    return Response(status=status.HTTP_204_NO_CONTENT)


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


def _item(item: Item) -> dict[str, Any]:
    return {
        "id": item.pk,
        "ref": item.ref,
        "text": item.text,
        "image_url": f"/media/items/{item.key}/" if item.picture else item.image_url,
        "extra": item.extra,
        "answers": item.answered,
        "outcome": item.outcome,
        "withdrawn": item.withdrawn,
    }


def _gold(project: Project, truth: Truth) -> dict[str, Any]:
    return {
        "item_id": truth.item_id,
        "item": truth.item.ref,
        "values": schema_of(project).values(truth.options),
        "explanation": truth.explanation,
        "training": truth.use == Truth.Use.TRAINING,
    }
