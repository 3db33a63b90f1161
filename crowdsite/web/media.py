"""Items' pictures, each behind the same rules as the item."""

from pathlib import PurePath

from django.contrib.auth.decorators import login_required
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.urls import path
from django.views.decorators.http import require_safe

from crowdsite.common.db import query
from crowdsite.web.guards import SignedIn, taking_tokens

# A worker may see only the picture, and only of an item that they were handed.
VISIBLE = """
SELECT i.{column} FROM projects_item i JOIN projects_project p ON p.id = i.project_id
WHERE i.key = %s AND p.status <> 'deleted' AND (%s OR EXISTS (
    SELECT 1 FROM projects_member m WHERE m.project_id = p.id AND m.user_id = %s AND NOT m.removed AND (
        m.role <> 'worker' OR %s AND (
            EXISTS (SELECT 1 FROM labeling_lease l WHERE l.item_id = i.id AND l.member_id = m.id)
            OR EXISTS (SELECT 1 FROM labeling_answer a WHERE a.item_id = i.id AND a.member_id = m.id)))))
"""


@taking_tokens
@login_required
@require_safe
def item_file(request: SignedIn, key: str, column: str) -> FileResponse:
    user = request.user
    found = query(VISIBLE.format(column=column), key, user.is_admin, user.pk, column == "picture")
    if not found:
        raise Http404
    return stored_file(found[0][0], download=column == "original")


def stored_file(name: str, *, download: bool = False) -> FileResponse:
    """Only pictures that Pillow wrote are shown. An upload itself can only be downloaded."""
    if not name:
        raise Http404
    try:
        file = default_storage.open(name)
    except FileNotFoundError as error:
        raise Http404 from error
    response = FileResponse(
        file,
        as_attachment=download,
        filename=f"{'original' if download else 'picture'}{PurePath(name).suffix}",
        content_type="application/octet-stream" if download else None,
    )
    response["Cache-Control"] = "private, max-age=3600"
    response["Content-Security-Policy"] = "default-src 'none'; sandbox"
    return response


urlpatterns = [
    path("media/items/<slug:key>/", item_file, {"column": "picture"}, name="item-picture"),
    path("media/items/<slug:key>/thumbnail/", item_file, {"column": "thumbnail"}, name="item-thumbnail"),
    path("media/items/<slug:key>/original/", item_file, {"column": "original"}, name="item-original"),
]
