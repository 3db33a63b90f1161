"""Projects, their settings and their life."""

from typing import Any

from django.db.models import OuterRef, Q, Subquery, Value
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.accounts.models import LogEntry
from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.shapes import Query, Search, Shape, Strict, valid, whole
from crowdsite.consensus.cloning import clone_project
from crowdsite.consensus.deleting import delete_project
from crowdsite.labeling import lifecycle, steering
from crowdsite.labeling.checklist import checklist
from crowdsite.projects.access import projects_for, require_requester
from crowdsite.projects.models import MemberRole, Project, Question
from crowdsite.projects.questions import MAX_OPTIONS, MAX_QUESTIONS, QuestionSpec

MANAGER = MemberRole.MANAGER


class NewQuestion(Strict):
    name = serializers.CharField()
    kind = serializers.ChoiceField(Question.Kind.values)
    options = serializers.ListField(child=serializers.CharField(allow_blank=True), max_length=2 * MAX_OPTIONS)


class Settings(Strict, serializers.ModelSerializer[Project]):
    owner = serializers.CharField(source="owner.username", read_only=True)
    currency = serializers.CharField(required=False, help_text="Such as USD.")
    budget = whole(0, required=False, allow_null=True, help_text="The most answers to hand out.")

    class Meta:
        model = Project
        fields = ["id", "kind", "status", "owner", "created_at", *sorted(steering.SETTINGS)]
        read_only_fields = ["kind", "status", "created_at"]
        extra_kwargs = {
            name: {"required": False} for name in ("min_answers", "max_answers", "target_confidence")
        }


class NewProject(Settings):
    questions = NewQuestion(many=True, write_only=True, max_length=MAX_QUESTIONS)  # type: ignore[call-arg]

    class Meta(Settings.Meta):
        fields = [*Settings.Meta.fields, "questions"]


class ProjectSearch(Search):
    status = serializers.ChoiceField(
        [name for name in Project.Status.values if name != Project.Status.DELETED], required=False
    )


class ListedProject(serializers.ModelSerializer[Project]):
    role = serializers.ChoiceField(MemberRole.values, help_text="Yours.")

    class Meta:
        model = Project
        fields = ["id", "name", "kind", "status", "role"]


class Clone(Strict):
    name = serializers.CharField()
    with_items = serializers.BooleanField(default=False, help_text="Copy the items and gold too.")


class Check(Shape):
    title = serializers.CharField()
    state = serializers.ChoiceField(["ready", "advice", "blocked"])
    text = serializers.CharField()


class LogSearch(Query):
    action = serializers.CharField(required=False, help_text="Such as `worker paused`.")


class Entry(serializers.ModelSerializer[LogEntry]):
    actor = serializers.CharField(allow_null=True, help_text="Null for the site itself.")
    person = serializers.CharField(allow_null=True, help_text="Whom it concerns.")

    class Meta:
        model = LogEntry
        fields = ["id", "at", "actor", "action", "person", "detail"]


@call(query=ProjectSearch, reply=ListedProject, paged=True)
def list_projects(request: Request, query: dict[str, Any]) -> Any:
    """Your projects, oldest first."""
    user = user_of(request)
    roles = user.memberships.filter(project=OuterRef("pk")).values("role")
    found = projects_for(user).annotate(role=Value(MANAGER.value) if user.is_admin else Subquery(roles))
    found = found.exclude(Q(role=MemberRole.WORKER, status=Project.Status.ARCHIVED))
    if "status" in query:
        found = found.filter(status=query["status"])
    return found.filter(name__icontains=query["q"]).defer("instructions").order_by("pk")


@call(takes=NewProject, reply=Settings, status=201, bulk=True)
def create_project(request: Request) -> Project:
    """Make a draft project.

    It has one main question: a label set, or a category with any number of features.
    """
    require_requester(user_of(request))
    settings = valid(NewProject(data=request.data))
    questions = [QuestionSpec(**question) for question in settings.pop("questions")]
    return steering.create_project(owner=user_of(request), questions=questions, **settings)


@call(MANAGER, reply=Settings)
def read_project(request: Request, project: Project) -> Project:
    """A project's settings."""
    return project


@call(MANAGER, body=Settings, reply=Settings)
def change_project(request: Request, project: Project, body: dict[str, Any]) -> Project:
    """Change any settings.

    New answer limits hold from this reply on. Equal limits mean a fixed number of answers per item.
    """
    steering.change_settings(project=project, **body)
    return project


@call(MANAGER)
def delete(request: Request, project: Project) -> None:
    """Delete a project for good, with its items, answers, results and records of pay."""
    delete_project(project=project, by=user_of(request))


@call(MANAGER, reply=Check, paged=True)
def read_checklist(request: Request, project: Project) -> Any:
    """What to know before publishing."""
    return checklist(project)


@call(MANAGER, reply=Settings)
def publish(request: Request, project: Project) -> Project:
    """Open a draft or paused project to its workers."""
    steering.publish(project=project, by=user_of(request))
    return project


@call(MANAGER, reply=Settings)
def pause(request: Request, project: Project) -> Project:
    """Stop handing out items. Those that workers hold can still be answered."""
    lifecycle.pause_project(project=project, by=user_of(request))
    return project


@call(MANAGER, reply=Settings)
def archive(request: Request, project: Project) -> Project:
    """End labelling. Results and downloads stay."""
    lifecycle.archive_project(project=project, by=user_of(request))
    return project


@call(MANAGER, reply=Settings)
def unarchive(request: Request, project: Project) -> Project:
    """Bring an archived project back, still closed to workers."""
    lifecycle.unarchive_project(project=project, by=user_of(request))
    return project


@call(MANAGER, body=Clone, reply=Settings, status=201)
def clone(request: Request, project: Project, body: dict[str, Any]) -> Project:
    """Make a draft with the same settings and questions.

    Its items follow in the background: `copying` in its progress says whether they still do.
    """
    return clone_project(project=project, by=user_of(request), **body)


@call(MANAGER, query=LogSearch, reply=Entry, paged=True)
def read_log(request: Request, project: Project, query: dict[str, Any]) -> Any:
    """Who changed what, newest first."""
    entries = LogEntry.objects.filter(project_id=project.pk).select_related("actor", "person").order_by("-pk")
    return entries.filter(action=query["action"]) if "action" in query else entries
