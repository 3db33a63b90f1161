"""A project from its first form to publishing."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowdsite.labeling import steering
from crowdsite.labeling.checklist import checklist
from crowdsite.labeling.lifecycle import pause_project
from crowdsite.projects.access import require_requester
from crowdsite.projects.models import Project
from crowdsite.projects.questions import QuestionSpec
from crowdsite.web.account.entering import form_page
from crowdsite.web.account.forms import posted
from crowdsite.web.guards import SignedIn, for_managers, showing_refusals
from crowdsite.web.manage.forms import FeatureForms, NewProjectForm
from crowdsite.web.manage.starters import STARTERS


@login_required
@form_page
def new_project(request: SignedIn) -> HttpResponse:
    require_requester(request.user)
    starter = STARTERS.get(request.GET.get("from", ""), STARTERS["blank"])
    form = NewProjectForm(posted(request), initial=vars(starter) | {"options": "\n".join(starter.options)})
    filled = [{"name": name, "options": "\n".join(options)} for name, options in starter.features]
    features = FeatureForms(posted(request), initial=None if form.is_bound else filled, prefix="features")
    has_features = request.POST.get("kind") == Project.Kind.CATEGORY
    if form.is_valid() and (not has_features or features.is_valid()):
        given = dict(form.cleaned_data)
        questions = [QuestionSpec(given.pop("question"), given.pop("kind"), given.pop("options"))]
        if has_features:
            questions += [feature.spec() for feature in features if feature.cleaned_data]
        with showing_refusals(form):
            project = steering.create_project(owner=request.user, questions=questions, **given)
            messages.success(request, "Your project is saved as a draft. Now add the items to be labelled.")
            return redirect(f"{project.get_absolute_url()}data/")
    context = {"form": form, "features": features, "starters": STARTERS, "starter": starter}
    return render(request, "manage/new.html", context)


@for_managers
@form_page
def publish(request: SignedIn, project: Project) -> HttpResponse:
    if request.method == "POST":
        with showing_refusals(request):
            steering.publish(project=project, by=request.user)
            messages.success(request, "The project is live. Its workers can label now.")
            return redirect(project)
        return redirect("publish", project.pk)
    checks = checklist(project)
    context = {"project": project, "checks": checks, "blocked": any(c.state == "blocked" for c in checks)}
    return render(request, "manage/publish.html", context)


@for_managers
@require_POST
def pause(request: SignedIn, project: Project) -> HttpResponse:
    with showing_refusals(request):
        pause_project(project=project, by=request.user)
        messages.success(
            request, "The project is paused. Items that workers have open can still be answered."
        )
    return redirect(project)
