"""The pages of the Setup tab, apart from questions."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowdsite.consensus.cloning import clone_project
from crowdsite.consensus.deleting import delete_project
from crowdsite.labeling import lifecycle
from crowdsite.labeling.leases import picture_address
from crowdsite.labeling.steering import change_settings
from crowdsite.projects.models import Outcome, Project, Truth
from crowdsite.projects.schema import schema_of
from crowdsite.web.account.entering import form_page
from crowdsite.web.account.forms import ConfirmForm, posted
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals
from crowdsite.web.manage.forms import BasicsForm, CloneForm, CollectionForm, PayForm


@for_managers
@form_page
def basics(request: SignedIn, project: Project) -> HttpResponse:
    form = BasicsForm(posted(request), initial=vars(project).copy())
    if form.is_valid() and _saved(request, project, form, form.cleaned_data):
        return redirect(request.path)
    schema = schema_of(project)
    questions = [
        {
            "name": question.name,
            "kind": question.kind,
            "options": [option.name for option in schema.offered(question)],
        }
        for question in schema.questions
    ]
    item = next(iter(project.items.filter(outcome__in=set(Outcome.values) - {Outcome.ABSENT})[:1]), None)
    context = {
        "project": project,
        "form": form,
        "questions": questions,
        "item": item,
        "picture": item and (picture_address(item.key, item.picture, item.image_url)),
        "cloning": project.clonings.first(),
    }
    return render(request, "manage/basics.html", context)


@for_managers
@form_page
def collection(request: SignedIn, project: Project) -> HttpResponse:
    form = CollectionForm(posted(request), project)
    if form.is_valid() and _saved(request, project, form, form.settings()):
        return redirect(request.path)
    gold = project.truths.filter(use=Truth.Use.GOLD).count()
    return render(request, "manage/collection.html", {"project": project, "form": form, "gold": gold})


@for_managers
@form_page
def pay(request: SignedIn, project: Project) -> HttpResponse:
    form = PayForm(posted(request), initial=vars(project).copy())
    if form.is_valid() and _saved(request, project, form, form.settings()):
        return redirect(request.path)
    return render(request, "manage/pay.html", {"project": project, "form": form})


@for_managers
@form_page
def clone(request: SignedIn, project: Project) -> HttpResponse:
    form = CloneForm(posted(request), initial={"name": f"{project.name[:190]} (copy)"})
    if form.is_valid():
        with showing_refusals(form):
            copy = clone_project(project=project, by=request.user, **form.cleaned_data)
            messages.success(request, "This is the clone. It is a draft, with no answers or workers.")
            return redirect("setup", copy.pk)
    return render(request, "manage/clone.html", {"project": project, "form": form})


@for_managers
@require_POST
def archive(request: SignedIn, project: Project) -> HttpResponse:
    lifecycle.archive_project(project=project, by=request.user)
    messages.success(request, "The project is archived. Its results and downloads stay.")
    return redirect("setup-delete", project.pk)


@for_managers
@require_POST
def unarchive(request: SignedIn, project: Project) -> HttpResponse:
    lifecycle.unarchive_project(project=project, by=request.user)
    messages.success(request, "The project is back among your current ones.")
    return redirect("setup-delete", project.pk)


@for_managers
@form_page
def delete(request: SignedIn, project: Project) -> HttpResponse:
    form = ConfirmForm(posted(request), word=project.name)
    if form.is_valid():
        with showing_refusals(form):
            delete_project(project=project, by=request.user)
            messages.success(request, f"“{project.name}” is deleted.")
            return redirect("home")
    return render(request, "manage/ending.html", {"project": project, "form": form})


def _saved(request: SignedIn, project: Project, form: Form, settings: Mapping[str, Any]) -> bool:
    with showing_refusals(form):
        change_settings(project=project, **settings)
        messages.success(request, "Saved.")
    return not form.errors
