"""Webhooks and their deliveries."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.shapes import Strict
from crowdsite.projects.models import MemberRole, Project
from crowdsite.transfer import webhooks
from crowdsite.transfer.webhooks_models import SUBSCRIBABLE, Delivery, Webhook

MANAGER = MemberRole.MANAGER


class NewWebhook(Strict):
    url = serializers.CharField(max_length=2000)
    events = serializers.ListField(
        child=serializers.ChoiceField(SUBSCRIBABLE), default=SUBSCRIBABLE, min_length=1, max_length=10
    )


class WebhookShown(serializers.ModelSerializer[Webhook]):
    events = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Webhook
        fields = ["id", "url", "events", "created_at"]


class CreatedWebhook(WebhookShown):
    secret = serializers.CharField(help_text="Signs every delivery. Shown only this once.")

    class Meta(WebhookShown.Meta):
        fields = [*WebhookShown.Meta.fields, "secret"]


class DeliveryShown(serializers.ModelSerializer[Delivery]):
    class Meta:
        model = Delivery
        fields = ["id", "key", "event", "body", "status", "attempts", "error", "created_at", "due_at"]


@call(MANAGER, reply=WebhookShown, paged=True)
def list_webhooks(request: Request, project: Project) -> Any:
    """The project's webhooks, without their secrets."""
    return project.webhooks.order_by("pk")


@call(MANAGER, body=NewWebhook, reply=CreatedWebhook, status=201)
def create_webhook(request: Request, project: Project, body: dict[str, Any]) -> Webhook:
    """Have finished runs, or the project's end, posted to an address.

    Private addresses are refused unless the site's operator allows them.
    """
    return webhooks.create_webhook(project=project, by=user_of(request), **body)


@call(MANAGER)
def delete_webhook(request: Request, project: Project, webhook_id: int) -> None:
    """Delete a webhook, with whatever it had still to deliver."""
    webhooks.delete_webhook(webhook=get_object_or_404(project.webhooks, pk=webhook_id), by=user_of(request))


@call(MANAGER, reply=DeliveryShown, status=202)
def ping_webhook(request: Request, project: Project, webhook_id: int) -> Delivery:
    """Send a test message, and try again now whatever is waiting."""
    return webhooks.ping(get_object_or_404(project.webhooks, pk=webhook_id))


@call(MANAGER, reply=DeliveryShown, paged=True)
def list_deliveries(request: Request, project: Project, webhook_id: int) -> Any:
    """A webhook's latest messages, newest first."""
    return get_object_or_404(project.webhooks, pk=webhook_id).deliveries.order_by("-pk")
