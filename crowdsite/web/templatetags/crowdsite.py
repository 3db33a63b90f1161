from typing import Any

from django import template
from django.urls import reverse

from crowdsite.projects.access import roles_from
from crowdsite.projects.models import MemberRole

register = template.Library()

TABS = [
    ("overview", "Overview", MemberRole.REVIEWER),
    ("results", "Results", MemberRole.REVIEWER),
    ("workers", "Workers", MemberRole.REVIEWER),
    ("labels", "Labels", MemberRole.REVIEWER),
    ("review", "Review", MemberRole.REVIEWER),
    ("data", "Data", MemberRole.MANAGER),
    ("people", "People", MemberRole.MANAGER),
    ("setup", "Setup", MemberRole.MANAGER),
]


@register.inclusion_tag("parts/tabs.html", takes_context=True)
def project_tabs(context: template.Context, current: str) -> dict[str, Any]:
    role, project = context["request"].role, context["project"]
    return {
        "tabs": [
            {"title": title, "href": reverse(name, args=[project.pk]), "current": name == current}
            for name, title, at_least in TABS
            if role in roles_from(at_least)
        ]
    }


@register.filter
def percent(share: float | None) -> str:
    """Never rounds a doubt up to 100%."""
    if share is None or share == "":
        return "–"
    return f"{min(share, 0.99) if share < 1 else share:.0%}"
