"""Django's admin: every table, for looking things up. Changes go through the site, which keeps its rules."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.contrib.admin.views.main import ORDER_VAR, PAGE_VAR
from django.contrib.auth.models import Group
from django.db import models
from django.http import HttpRequest

from crowdsite.accounts.models import User
from crowdsite.consensus.models import Result, Run, WorkerQuality
from crowdsite.labeling.models import Answer
from crowdsite.projects.models import Item, Member, Project
from crowdsite.projects.schema import schema_of

SECRETS = {"password", "digest", "secret"}
COLUMNS = 7

admin.site.site_header = admin.site.site_title = "Crowdsite tables"
admin.site.unregister(Group)


class Table(admin.ModelAdmin):
    editable: tuple[str, ...] = ()  # fields that no rule depends on
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [field.name for field in self.opts.concrete_fields if field.name not in SECRETS]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [name for name in self.get_fields(request) if name not in self.editable]

    def get_list_display(self, request: HttpRequest) -> Any:
        if self.list_display != ("__str__",):
            return self.list_display
        short = (
            f for f in self.opts.concrete_fields if not isinstance(f, models.TextField | models.JSONField)
        )
        return [field.name for field in short if field.name not in SECRETS][:COLUMNS]

    def get_list_select_related(self, request: HttpRequest) -> list[str]:
        shown = self.get_list_display(request)
        return [
            field.name for field in self.opts.concrete_fields if field.is_relation and field.name in shown
        ]

    def save_model(self, request: HttpRequest, obj: models.Model, form: Any, change: bool) -> None:
        obj.save(update_fields=self.editable)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.editable) and super().has_change_permission(request, obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(User)
class UserTable(Table):
    editable = ("email",)
    list_display = ("username", "role", "is_active", "is_guest", "is_simulated", "joined_at", "last_login")
    list_filter = ("role", "is_active", "is_guest")
    search_fields = ("username", "email")


@admin.register(Project)
class ProjectTable(Table):
    editable = ("name", "instructions")
    list_display = ("name", "owner", "kind", "status", "method", "min_answers", "max_answers", "created_at")
    list_filter = ("status", "kind")
    search_fields = ("name",)


@admin.register(Item)
class ItemTable(Table):
    list_display = ("ref", "project", "outcome", "answered", "wanted", "leased")
    list_filter = ("project", "outcome")
    search_fields = ("ref",)


@admin.register(Member)
class MemberTable(Table):
    list_display = ("name", "project", "role", "answered", "earned", "excluded", "pause_reason")
    list_filter = ("project", "role", "excluded")
    search_fields = ("name",)


class Labelled(Table):
    @admin.display(description="Labels")
    def labels(self, row: Answer | Result) -> str:
        return schema_of(row.project).in_words(row.options)


@admin.register(Answer)
class AnswerTable(Labelled):
    list_display = ("id", "project", "item", "member", "labels", "purpose", "extra", "created_at")
    list_filter = ("project", "purpose", "extra")


@admin.register(Run)
class RunTable(Table):
    list_display = (
        "id",
        "project",
        "status",
        "method",
        "answers",
        "items",
        "workers",
        "seconds",
        "created_at",
        "error",
    )
    list_filter = ("status", "project", "method")


class Showing(Table):
    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Any]:
        return self.model.objects.showing()


@admin.register(Result)
class ResultTable(Showing, Labelled):
    list_display = (
        "item",
        "project",
        "labels",
        "confidence",
        "answers",
        "differs_from_vote",
        "tied",
        "known",
    )
    list_filter = ("project", "differs_from_vote", "tied", "known")
    search_fields = ("item__ref",)

    def get_paginator(self, request: HttpRequest, *arguments: Any, **options: Any) -> Any:
        pages = super().get_paginator(request, *arguments, **options)
        if request.GET.keys() <= {PAGE_VAR, ORDER_VAR}:  # then the runs have counted them already
            current = Run.objects.filter(published=True).values("project").annotate(last=models.Max("pk"))
            runs = Run.objects.filter(pk__in=current.values("last"))
            pages.count = runs.aggregate(results=models.Sum("items", default=0))["results"]
        return pages


@admin.register(WorkerQuality)
class WorkerQualityTable(Showing):
    list_display = ("member", "project", "answers", "quality", "low", "high", "type", "flag")
    list_filter = ("project", "type")
    search_fields = ("member__name",)


for model in apps.get_models():
    if model.__module__.startswith("crowdsite.") and not admin.site.is_registered(model):
        admin.site.register(model, Table)
