"""Members, and the links by which they join."""

from typing import Any

from django.db.models import Q
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.authentication import user_of
from crowdsite.api.calls import call
from crowdsite.api.shapes import Search, Strict, whole
from crowdsite.common.db import writing
from crowdsite.labeling.leaving import dismiss
from crowdsite.projects import join_links, members
from crowdsite.projects.models import JoinLink, Member, MemberRole, Project

MANAGER = MemberRole.MANAGER


class MemberChange(Strict):
    role = serializers.ChoiceField(MemberRole.values, help_text="This also brings a removed member back.")
    quota = whole(allow_null=True, help_text="The most answers that they may give in all.")


class NewMember(Strict):
    username = serializers.CharField(max_length=150)
    role = serializers.ChoiceField(MemberRole.values, default=MemberRole.WORKER.value)


class MemberShown(serializers.ModelSerializer[Member]):
    username = serializers.CharField(source="user.username")
    guest = serializers.BooleanField(source="user.is_guest")
    simulated = serializers.BooleanField(source="user.is_simulated")

    class Meta:
        model = Member
        fields = [
            "id",
            "username",
            "name",
            "role",
            "quota",
            "removed",
            "guest",
            "simulated",
            "outside_id",
            "joined_at",
        ]


class NewJoinLink(Strict):
    kind = serializers.ChoiceField(JoinLink.Kind.values, default=JoinLink.Kind.ACCOUNT.value)
    max_uses = whole(default=join_links.DEFAULT_USES)
    days = whole(high=join_links.MAX_DAYS, default=join_links.DEFAULT_DAYS)
    quota = whole(default=None, allow_null=True, help_text="Answers per person. Prolific needs it.")
    completion_code = serializers.CharField(default="", allow_blank=True)
    screen_out_code = serializers.CharField(default="", allow_blank=True)


class JoinLinkShown(serializers.ModelSerializer[JoinLink]):
    url = serializers.SerializerMethodField()

    class Meta:
        model = JoinLink
        fields = [
            *("id", "url", "kind", "uses", "max_uses", "expires_at", "revoked"),
            *("quota", "completion_code", "screen_out_code"),
        ]

    def get_url(self, link: JoinLink) -> str:
        # Joined by hand, since Prolific's placeholders must not be escaped.
        return self.context["request"].build_absolute_uri("/")[:-1] + join_links.path_to_share(link)


@call(MANAGER, query=Search, reply=MemberShown, paged=True)
def list_members(request: Request, project: Project, query: dict[str, Any]) -> Any:
    """The people with an account, removed ones too. Imported workers are under `workers/`."""
    found = project.members.filter(Q(name__icontains=query["q"]) | Q(outside_id__iexact=query["q"]))
    return found.exclude(user=None).select_related("user").order_by("pk")


@call(MANAGER, body=NewMember, reply=MemberShown, status=201)
def add_member(request: Request, project: Project, body: dict[str, Any]) -> Member:
    """Add someone who has an account."""
    names, by = [body["username"]], user_of(request)
    return members.add_by_username(project=project, usernames=names, role=body["role"], by=by)[0]


@call(MANAGER, body=MemberChange, reply=MemberShown)
def change_member(request: Request, project: Project, member_id: int, body: dict[str, Any]) -> Member:
    """Change a member's role, or their limit of answers."""
    member = _member(project, member_id)
    with writing():
        if "role" in body:
            member = members.add_member(
                project=project, user=member.user, role=body["role"], by=user_of(request)
            )
        if "quota" in body:
            members.set_quota(member=member, quota=body["quota"], by=user_of(request))
    return member


@call(MANAGER)
def remove_member(request: Request, project: Project, member_id: int) -> None:
    """End a member's access. Their answers and credit stay."""
    dismiss(member=_member(project, member_id), by=user_of(request))


@call(MANAGER)
def hand_over(request: Request, project: Project, member_id: int) -> None:
    """Make a member the project's owner. Only the owner or an admin can."""
    members.hand_over(project=project, to=_member(project, member_id).user, by=user_of(request))


@call(MANAGER, reply=JoinLinkShown, paged=True)
def list_links(request: Request, project: Project) -> Any:
    """The join links, spent and revoked ones too."""
    return project.join_links.order_by("pk")


@call(MANAGER, body=NewJoinLink, reply=JoinLinkShown, status=201)
def create_link(request: Request, project: Project, body: dict[str, Any]) -> JoinLink:
    """Make a link for workers with an account, for guests, or for a Prolific study."""
    return join_links.create_join_link(project=project, by=user_of(request), **body)


@call(MANAGER)
def revoke_link(request: Request, project: Project, link_id: int) -> None:
    """Revoke a link. Those who have joined stay."""
    join_links.revoke_join_link(link=get_object_or_404(project.join_links, pk=link_id), by=user_of(request))


def _member(project: Project, member_id: int) -> Any:
    return get_object_or_404(project.members.exclude(user=None), pk=member_id)
