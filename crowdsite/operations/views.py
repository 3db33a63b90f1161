from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from crowdsite.accounts.users import bearer_secret, user_for_token
from crowdsite.common.db import query


@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """For anyone. Labelling needs only the database, so a missing broker or worker does not fail it."""
    try:
        query("SELECT 1 FROM accounts_user LIMIT 1")
    except Error:
        return HttpResponse("The database does not answer.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    """For admins, and for whoever has CROWDSITE_METRICS_TOKEN."""
    if not _may_see_metrics(request):
        challenge = {"WWW-Authenticate": "Bearer"}
        return HttpResponse("This needs the metrics token.\n", "text/plain", status=401, headers=challenge)
    from crowdsite.operations.metrics import exposition

    return HttpResponse(exposition(), "text/plain; version=0.0.4; charset=utf-8")


def _may_see_metrics(request: HttpRequest) -> bool:
    if (secret := bearer_secret(request)) is None:
        return getattr(request.user, "is_admin", False)
    if settings.METRICS_TOKEN and constant_time_compare(secret, settings.METRICS_TOKEN):
        return True
    return getattr(user_for_token(secret), "is_admin", False)
