from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from crowdsite.accounts.models import User
from crowdsite.accounts.users import bearer_secret, user_for_token


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        if (secret := bearer_secret(request)) is None:
            return None
        user = user_for_token(secret)
        if user is None:
            raise AuthenticationFailed("This token is unknown or revoked.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def user_of(request: Request) -> User:
    assert isinstance(request.user, User)  # every view demands authentication
    return request.user
