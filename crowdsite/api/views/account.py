"""One's own account and tokens."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.accounts import users
from crowdsite.accounts.models import ApiToken, User
from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.shapes import Shape, Strict
from crowdsite.common.codes import digest
from crowdsite.labeling.leaving import is_borrowable


class Account(Shape):
    username = serializers.CharField()
    role = serializers.CharField(help_text="On the site: worker, requester or admin.")


class NewToken(Strict):
    name = serializers.CharField(default="", allow_blank=True)


class Token(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()


class IssuedToken(Token):
    token = serializers.CharField(help_text="Shown only this once.")


@call(reply=Account)
def read_account(request: Request) -> User:
    """Whose token this is."""
    return user_of(request)


@call(reply=Token, paged=True)
def list_tokens(request: Request) -> Any:
    """Your tokens, without their secrets."""
    return _holder(request).tokens.order_by("pk")


@call(body=NewToken, reply=IssuedToken, status=201)
def issue_token(request: Request, body: dict[str, Any]) -> dict[str, Any]:
    """Make another token. It can do all that you can."""
    secret = users.issue_token(user=_holder(request), **body)
    return vars(ApiToken.objects.get(digest=digest(secret))) | {"token": secret}


@call()
def revoke_token(request: Request, token_id: int) -> None:
    """Revoke one of your tokens, at once."""
    users.revoke_token(token=get_object_or_404(_holder(request).tokens, pk=token_id))


def _holder(request: Request) -> User:
    if is_borrowable(user_of(request)):
        raise PermissionDenied("A Prolific participant's account has no tokens.")
    return user_of(request)
