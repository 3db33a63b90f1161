from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from crowdsite.common.db import query


def healthz(request: HttpRequest) -> HttpResponse:
    try:
        query("SELECT 1 FROM accounts_user LIMIT 1")
    except DatabaseError:
        return HttpResponse("The database does not answer.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")
