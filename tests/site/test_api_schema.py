"""The schema is valid, and the API keeps to it whatever Schemathesis sends."""

import os

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from crowdsite.accounts.users import issue_token
from crowdsite.api.schema import document
from crowdsite.transfer import webhooks_addresses
from tests.support.furnished import furnished_project

EXAMPLES = int(os.environ.get("CROWDSITE_FUZZ_EXAMPLES", "3"))
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def test_the_schema_is_valid_and_made_without_warnings(client):
    document.cache_clear()
    schema = client.get("/api/v1/openapi.json").json()
    assert not GENERATOR_STATS
    validate_schema(schema)
    operations = [operation for path in schema["paths"].values() for operation in path.values()]
    assert all(operation["summary"] for operation in operations)
    assert {tag for operation in operations for tag in operation["tags"]} == {
        tag["name"] for tag in schema["tags"]
    }


@pytest.fixture
def app():
    """Like Django's test client, it leaves the test's transaction open."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.django_db
def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(app, monkeypatch):
    monkeypatch.setattr(webhooks_addresses, "resolve", lambda host: ["10.0.0.1"])  # so each is refused
    made = furnished_project()
    headers = {"Authorization": f"Bearer {issue_token(user=made.project.owner)}"}
    statuses = set()

    def attempt(case):
        # Invented ids would get no further than a 404.
        case.path_parameters = {
            name: made.parts.get(name, part) for name, part in (case.path_parameters or {}).items()
        }
        with transaction.atomic():
            statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)
            transaction.set_rollback(True)

    for operation in (
        found.ok()
        for found in schemathesis.openapi.from_wsgi("/api/v1/openapi.json", app).get_all_operations()
    ):
        modes = (
            list(schemathesis.GenerationMode)
            if operation.body or operation.query
            else [schemathesis.GenerationMode.POSITIVE]
        )
        cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes])
        count = EXAMPLES if len(modes) > 1 else 1
        settings(max_examples=count, phases=[Phase.generate])(given(cases)(attempt))()
    assert {200, 201, 202, 204, 400} <= statuses
