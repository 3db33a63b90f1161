"""The Webhooks page of the Setup tab."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from crowdsite.projects.models import Project
from crowdsite.transfer import webhooks
from crowdsite.transfer.webhooks_models import SUBSCRIBABLE, Delivery, Event
from crowdsite.web.account.entering import form_page
from crowdsite.web.account.forms import posted
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals

DELIVERIES_SHOWN = 5


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="Address", max_length=2000, widget=forms.URLInput({"placeholder": "https://example.org/hook"})
    )
    events = forms.MultipleChoiceField(
        label="Send a message when",
        choices=[(name, Event(name).label) for name in SUBSCRIBABLE],
        initial=SUBSCRIBABLE,
        widget=forms.CheckboxSelectMultiple,
    )


@for_managers
@never_cache
@form_page
def page(request: SignedIn, project: Project) -> HttpResponse:
    form, added = WebhookForm(posted(request)), None
    if form.is_valid():
        with showing_refusals(form):
            added = webhooks.create_webhook(project=project, by=request.user, **form.cleaned_data)
            form = WebhookForm()
    latest: Any = Prefetch("deliveries", Delivery.objects.order_by("-pk")[:DELIVERIES_SHOWN], "latest")
    listed = project.webhooks.prefetch_related(latest).order_by("pk")
    context = {"project": project, "form": form, "added": added, "webhooks": listed}
    return render(request, "api/webhooks.html", context)


@for_managers
@require_POST
def ping(request: SignedIn, project: Project, webhook_id: int) -> HttpResponse:
    webhooks.ping(get_object_or_404(project.webhooks, pk=webhook_id))
    messages.success(request, "A test is on its way. Reload this page to see how it went.")
    return redirect("setup-webhooks", project.pk)


@for_managers
@require_POST
def delete(request: SignedIn, project: Project, webhook_id: int) -> HttpResponse:
    webhooks.delete_webhook(webhook=get_object_or_404(project.webhooks, pk=webhook_id), by=request.user)
    messages.success(request, "The webhook is deleted.")
    return redirect("setup-webhooks", project.pk)
