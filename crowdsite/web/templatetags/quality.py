"""The small pictures and phrases of the quality pages."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince

from crowdsite.consensus.models import Result, WorkerQuality
from crowdsite.projects.schema import Schema
from crowdsite.web.templatetags.crowdsite import percent

register = template.Library()

SHADES = 8


@register.simple_tag
def bar(value: float | None, most: float = 1, tone: str = "") -> str:
    width = min(max(value / most, 0), 1) if value and most > 0 else 0
    return format_html(
        '<svg class="bar {}" aria-hidden="true"><rect width="{}%" height="100%" rx="3"/></svg>',
        tone,
        f"{100 * width:.1f}",
    )


@register.simple_tag
def interval(value: float | None, low: float, high: float) -> str:
    if value is None:
        return "–"
    return format_html(
        '<span class="interval"><b>{}</b><svg aria-hidden="true"><line x1="{}%" x2="{}%" y1="50%" y2="50%"/>'
        '<circle cx="{}%" cy="50%" r="4"/></svg><small>{}–{}</small></span>',
        percent(value),
        *(f"{100 * share:.1f}" for share in (low, high, value)),
        percent(low).removesuffix("%"),
        percent(high),
    )


@register.simple_tag
def heat(share: float | None, full: float = 1) -> str:
    """A heat map's cell. The darkest shade means `full`."""
    shade = round(SHADES * min((share or 0) / full, 1))
    return format_html('<td class="heat shade-{}">{}</td>', shade, percent(share))


@register.simple_tag
def picks(schema: Schema, options: Iterable[int], result: Result | None = None) -> str:
    """An answer in words. With a result, what the answer has that the result lacks is marked."""
    agreed = set(result.options if result else options)
    known = [schema.options[pk] for pk in options if pk in schema.options]
    main = [(option, option.name) for option in known if option.question_id == schema.main.pk]
    rest = [
        (option, f"{question.name}: {option.name}")
        for question in schema.features
        for option in known
        if option.question_id == question.pk
    ]
    if not main:
        return format_html('<span class="muted">{}</span>', "None apply")
    chips = (("" if option.pk in agreed else " apart", text) for option, text in main + rest)
    return format_html(
        '<span class="chips">{}</span>', format_html_join(" ", '<span class="chip{}">{}</span>', chips)
    )


@register.simple_tag(takes_context=True)
def sorter(context: template.Context, key: str, title: str, css: str = "") -> str:
    """A column's heading. A second click reverses the order."""
    order = {key: "ascending", f"-{key}": "descending"}.get(context["sort"], "none")
    query = context["request"].GET.copy()
    query["sort"] = f"-{key}" if order == "ascending" else key
    query.pop("page", None)
    cell = '<th scope="col" class="{}" aria-sort="{}"><a href="?{}#table">{}</a></th>'
    return format_html(cell, css, order, query.urlencode(), title)


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    words = (
        "just now" if timezone.now() - moment < timedelta(minutes=1) else f"{timesince(moment, depth=1)} ago"
    )
    return format_html(
        '<time datetime="{}" title="{} UTC">{}</time>', moment.isoformat(), f"{moment:%d %b %Y %H:%M}", words
    )


@register.filter
def small_percent(share: Any) -> str:
    """With a decimal, for rates that are often below 1%."""
    return f"{share:.1%}" if isinstance(share, int | float) else "–"


@register.filter
def step_title(step: str) -> str:
    try:
        return f"{100 * float(step):g}%"
    except ValueError:
        return step


@register.filter
def type_tone(quality: WorkerQuality) -> str:
    return (
        "bad"
        if "spammer" in quality.type
        else {"reliable": "good", "sloppy": "warning"}.get(quality.type, "")
    )


@register.simple_tag
def option_tags(options: Iterable[object], chosen: str | None) -> str:
    """A template's loop would take most of the page's time at a thousand labels."""
    rows = ((name, " selected" if name == chosen else "", name) for name in map(str, options))
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)
