from math import ceil

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from crowdsite.accounts.throttle import Throttled


class TooManyTries(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Throttled):
            return None
        response = render(request, "account/429.html", {"minutes": ceil(error.seconds / 60)}, status=429)
        response["Retry-After"] = str(error.seconds)
        return response
