"""The API through Django's client, with a token."""

import json

from django.test import Client

from crowdsite.accounts.users import issue_token


class Caller:
    """Paths are relative to the project, if there is one, or else to /api/v1/."""

    def __init__(self, user, project=None):
        self.client = Client(headers={"Authorization": f"Bearer {issue_token(user=user)}"})
        self.base = f"/api/v1/projects/{project.pk}/" if project else "/api/v1/"

    def __call__(self, method, path="", body=None, *, expect=200):
        data = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        response = self.client.generic(method, self.base + path, data, "application/json")
        assert response.status_code == expect, response.content
        reply = response.json() if response.content else None
        if expect >= 400:
            assert list(reply) == ["error"]
            assert list(reply["error"]) == ["code", "message", "field"]
            return reply["error"]
        return reply

    def rows(self, path):
        page = self("GET", path)
        assert list(page) == ["count", "next", "previous", "results"]
        return page["results"]
