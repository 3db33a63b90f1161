"""Charts as inline SVG, drawn by leather. The style sheet colours them, for light and dark alike."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

import leather
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe

WIDTH, HEIGHT = 520, 270
COLOURS = 8  # as many as CPA has communities
INK = "currentColor"
# Seconds between ticks, and in the unit that they are written in.
TIME_STEPS = [
    *((60 * minutes, 60, "min") for minutes in (1, 2, 5, 15, 30)),
    *((3600 * hours, 3600, "h") for hours in (1, 3, 6, 12)),
    *((86400 * days, 86400, "d") for days in (1, 2, 7, 14, 30, 90, 365, 3650)),
]


class Mark(NamedTuple):
    x: float | str
    y: float
    tip: str
    href: str = ""
    colour: int = 0
    size: float = 3


class Span(leather.Linear):
    """A scale that ends where it is told to, and not at the next round number."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def contains(self, value: float) -> bool:
        return self.low <= value <= self.high

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 1)


class DottedLine(leather.Line):
    """One shape, since two would get a legend."""

    def to_svg(self, *layout: object) -> Element:
        group = Element("g")
        group.extend([super().to_svg(*layout), leather.Dots(INK).to_svg(*layout)])
        return group


def columns(marks: Sequence[Mark], *, title: str, x_name: str, ticks: Sequence[int] = ()) -> SafeString:
    """`ticks` are the places of the columns to name, where there is no room for all."""
    chart = leather.Chart()
    chart.add_columns(marks, fill_color=INK)
    chart.add_x_axis(ticks=[marks[place].x for place in ticks] or None, name=x_name)
    _count_axis(chart, max(mark.y for mark in marks))
    return _svg(chart, marks, title)


def timeline(points: Sequence[tuple[datetime, int]], *, title: str, unit: str) -> SafeString:
    """The axis counts back from now, so it reads the same in every time zone."""
    now = timezone.now()
    span = max(now - points[0][0], timedelta(minutes=1)).total_seconds()
    step, length, name = next((one for one in TIME_STEPS if span <= 5 * one[0]), TIME_STEPS[-1])
    marks = [
        Mark(min((at - now).total_seconds(), 0), count, f"{count:,} {unit}, {at:%d %b %H:%M} UTC")
        for at, count in points
    ]
    chart = leather.Chart()
    chart.add_series(leather.Series(marks), DottedLine(INK))
    chart.set_x_scale(Span(-span, 0))
    chart.add_x_axis(
        ticks=[-back for back in range(0, int(span) + 1, step)],
        tick_formatter=_written(lambda at: f"{-at // length} {name}" if at else "now"),
        name="Time ago",
    )
    _count_axis(chart, max(mark.y for mark in marks))
    return _svg(chart, marks, title)


def scatter(marks: Sequence[Mark], *, title: str, x_name: str, y_name: str) -> SafeString:
    """Both axes are shares. The horizontal one zooms in, since false alarms can be very rare."""
    widest = max(float(mark.x) for mark in marks)
    right = next(end for end in (0.001, 0.004, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1) if widest <= end)
    chart, quarters = leather.Chart(), [0, 0.25, 0.5, 0.75, 1]
    chart.add_dots(marks, fill_color=INK, radius=lambda datum: datum.row.size)
    chart.set_x_scale(Span(0, right))
    chart.set_y_scale(Span(0, 1))
    share = _written(lambda value: f"{100 * value:g}%")
    chart.add_x_axis(ticks=[right * quarter for quarter in quarters], tick_formatter=share, name=x_name)
    chart.add_y_axis(ticks=quarters, tick_formatter=share, name=y_name)
    return _svg(chart, marks, title, height=340)


def _count_axis(chart: leather.Chart, most: float) -> None:
    step = next(
        digit * 10**power for power in range(20) for digit in (1, 2, 5) if 5 * digit * 10**power >= most
    )
    ticks = list(range(0, max(int(most), 1) + step, step))
    chart.set_y_scale(Span(0, ticks[-1]))
    chart.add_y_axis(ticks=ticks, tick_formatter=_written("{:,}".format))


def _written(write: Callable[[float], str]) -> Callable[[float, int, int], str]:
    return lambda value, place, count: write(value)


def _svg(chart: leather.Chart, marks: Sequence[Mark], title: str, height: int = HEIGHT) -> SafeString:
    """The last series gets the marks' tips and links."""
    drawing = chart.to_svg_group(WIDTH, height)
    drawing.remove(drawing[0])  # the background
    series = [group for group in drawing.iter("g") if group.get("class", "").startswith("series")][-1]
    for shape, mark in zip(series, marks, strict=True):
        shape.attrib |= {"class": f"colour-{mark.colour % COLOURS}", "data-tip": mark.tip}
        if mark.href:  # a shortcut for pointers: a list or a form on the site leads to the same place
            shape.set("data-href", mark.href)
    for text in drawing.iter("text"):
        text.attrib = {name: value for name, value in text.attrib.items() if value}
    svg = Element("svg", {"class": "chart", "viewBox": f"16 14 {WIDTH - 20} {height - 34}", "role": "img"})
    svg.set("aria-label", title)
    svg.append(drawing)
    return mark_safe(tostring(svg, encoding="unicode", method="html"))
