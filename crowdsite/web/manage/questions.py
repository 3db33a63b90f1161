"""Editing questions, options and hints."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from aggregation.text import counted, fold
from crowdsite.common.codes import digest
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.labeling import retiring
from crowdsite.projects import options as option_service
from crowdsite.projects.models import Hint, Option, Project, Question
from crowdsite.projects.questions import add_options, add_question, rename_question
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import pictures
from crowdsite.web.account.entering import form_page
from crowdsite.web.account.forms import posted, search_text
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals
from crowdsite.web.manage.forms import FeatureForm, NameForm, OptionForm, OptionsForm

PER_PAGE = 50
# A hints page holds one list of a feature's options for each category.
MOST_CHOICES_PER_PAGE = 5000


@for_managers
@form_page
def questions(request: SignedIn, project: Project) -> HttpResponse:
    form = FeatureForm(posted(request))
    if form.is_valid():
        with showing_refusals(form):
            add_question(project=project, spec=form.spec())
            messages.success(request, "The feature is added. Earlier answers simply leave it out.")
            return redirect(request.path)
    schema = schema_of(project)
    listed = [(question, schema.offered(question)) for question in schema.questions]
    return render(request, "manage/questions.html", {"project": project, "form": form, "questions": listed})


@for_managers
@form_page
def question(request: SignedIn, project: Project, question_id: int) -> HttpResponse:
    """A POST adds options."""
    asked, form = get_object_or_404(project.questions, pk=question_id), OptionsForm(posted(request))
    if form.is_valid():
        with showing_refusals(form):
            names = form.cleaned_data["options"]
            added = add_options(project=project, question=asked, names=names)
            report = f"Added {counted(len(added), 'option')}."
            if len(added) < len(names):
                report += f" {len(names) - len(added):,} had been in the list already, in use or retired."
            messages.success(request, report)
            return redirect(_list_address(project, added[0]) if added else request.path)
    text = search_text(request)
    rows = list(enumerate(schema_of(project).options_of(asked), 1))
    found = [(place, option) for place, option in rows if fold(text) in fold(option.name)] if text else rows
    context = {
        "project": project,
        "question": asked,
        "form": form,
        "name_form": NameForm(initial={"name": asked.name}),
        "page": Paginator(found, PER_PAGE).get_page(request.GET.get("page")),
        "count": len(rows),
        "q": text,
        "deletable": asked.kind == Question.Kind.FEATURE and retiring.is_untouched(project),
    }
    return render(request, "manage/question.html", context)


@for_managers
@require_POST
def change_question(request: SignedIn, project: Project, question_id: int, action: str) -> HttpResponse:
    asked = get_object_or_404(project.questions, pk=question_id)
    with showing_refusals(request):
        if action == "rename":
            rename_question(project=project, question=asked, name=request.POST.get("name", ""))
            messages.success(request, "The question is renamed.")
        elif action == "sort":
            option_service.sort_options(project=project, question=asked)
        else:
            retiring.delete_feature(project=project, question=asked, by=request.user)
            messages.success(request, "The feature is deleted.")
            return redirect("setup-questions", project.pk)
    return redirect("setup-question", project.pk, question_id)


@for_managers
@form_page
def option(request: SignedIn, project: Project, option_id: int) -> HttpResponse:
    edited = _option(project, option_id)
    # A one-line field drops line breaks, which an imported label may hold.
    name = edited.name.replace("\r", "").replace("\n", "")
    initial = {"name": name, "description": edited.description, "place": _place(project, edited)}
    form = OptionForm(posted(request), request.FILES or None, initial=initial)
    if form.is_valid():
        with showing_refusals(form):
            _save_option(project, edited, form)
            messages.success(request, f"“{edited.name}” is saved.")
            return redirect(_list_address(project, edited))
        edited.refresh_from_db()
    context = {
        "project": project,
        "option": edited,
        "form": form,
        "example_version": digest(edited.example)[:8],
        "back": _list_address(project, edited),
        "gold": len(retiring.gold_needing(project, edited)),
        "deletable": retiring.is_untouched(project),
    }
    return render(request, "manage/option.html", context)


@for_managers
@require_POST
def change_option(request: SignedIn, project: Project, option_id: int, action: str) -> HttpResponse:
    changed = _option(project, option_id)
    target: dict[str, Any] = {"project": project, "option": changed}
    with showing_refusals(request):
        if action in ("up", "down"):
            option_service.move_option(
                **target, place=_place(project, changed) + (-1 if action == "up" else 1)
            )
        elif action == "retire":
            retiring.retire_option(**target, by=request.user, release_gold="release_gold" in request.POST)
        elif action == "restore":
            retiring.restore_option(**target, by=request.user)
        else:
            retiring.delete_option(**target, by=request.user)
            messages.success(request, f"“{changed.name}” is deleted.")
            return redirect("setup-question", project.pk, changed.question_id)
        return redirect(_list_address(project, changed, search_text(request)))
    return redirect("setup-option", project.pk, option_id)


@for_managers
@form_page
def hints(request: SignedIn, project: Project, question_id: int) -> HttpResponse:
    feature = get_object_or_404(project.questions, pk=question_id, kind=Question.Kind.FEATURE)
    schema, text = schema_of(project), search_text(request)
    values = schema.options_of(feature)
    categories = [option for option in schema.options_of(schema.main) if fold(text) in fold(option.name)]
    if request.method == "POST":
        ids = {str(value.pk): value.pk for value in values} | {"": None}
        sent = {option.pk: request.POST.get(f"usual-{option.pk}") for option in categories}
        usual = {pk: ids.get(value, -1) for pk, value in sent.items() if value is not None}
        with showing_refusals(request):
            option_service.set_hints(project=project, feature=feature, usual=usual)
            messages.success(request, "Saved.")
        return redirect(request.get_full_path())
    size = min(max(MOST_CHOICES_PER_PAGE // len(values), 1), 2 * PER_PAGE)
    page = Paginator(categories, size).get_page(request.GET.get("page"))
    known = dict(Hint.objects.filter(value__question=feature).values_list("category", "value"))
    rows = [(category, known.get(category.pk)) for category in page]
    context = {"project": project, "main": schema.main, "feature": feature, "values": values}
    return render(request, "manage/hints.html", context | {"page": page, "rows": rows, "q": text})


def _save_option(project: Project, edited: Option, form: OptionForm) -> None:
    given = form.cleaned_data
    if given["example"]:  # outside the transaction, which would hold up every worker while it is decoded
        try:
            pictures.set_example(project=project, option=edited, upload=given["example"])
        except Refused as error:
            raise Refused(str(error), field="example") from error
    with writing():
        name = given["name"] if "name" in form.changed_data else None
        option_service.change_option(
            project=project, option=edited, name=name, description=given["description"]
        )
        if given["place"] and "place" in form.changed_data:
            option_service.move_option(project=project, option=edited, place=given["place"])
        if given["no_example"] and not given["example"]:
            option_service.set_example(project=project, option=edited, stored_name="")


def _option(project: Project, option_id: int) -> Option:
    return get_object_or_404(
        Option.objects.select_related("question"), pk=option_id, question__project=project
    )


def _place(project: Project, option: Option) -> int:
    try:
        return schema_of(project).options_of(option.question).index(option) + 1
    except (KeyError, ValueError) as error:  # added or deleted during this request
        raise Http404 from error


def _list_address(project: Project, option: Option, search: str = "") -> str:
    """The page of the list that shows this option."""
    query = {"q": search} if search else {"page": str((_place(project, option) - 1) // PER_PAGE + 1)}
    return reverse("setup-question", args=[project.pk, option.question_id], query=query)
