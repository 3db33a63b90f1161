"""The schema and the page that browses it. Neither holds any of a site's data."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    from crowdsite.api.schema import document  # slow to import, and seldom needed

    return JsonResponse(document())


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")
