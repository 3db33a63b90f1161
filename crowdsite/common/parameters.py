"""Reading the parameters of an address. A blank one counts as absent."""

from collections.abc import Mapping

from django.db.models import Q

from crowdsite.common.errors import Refused

Params = Mapping[str, str]

LONGEST_SEARCH = 200
ON, OFF = ("1", "true", "on", "yes"), ("", "0", "false", "off", "no")


def is_on(params: Params, name: str) -> bool:
    value = params.get(name, "").strip().lower()
    if value not in (*ON, *OFF):
        raise Refused(f"The option {name!r} takes 1 or 0.", field=name)
    return value in ON


def share(params: Params, name: str) -> float | None:
    """0.8, also typed as 0,8 or 80%."""
    if not (text := params.get(name, "").strip().replace(",", ".")):
        return None
    try:
        found = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        found = -1
    if not 0 <= found <= 1:
        raise Refused(f"A {name.partition('_')[2]} is a number from 0 to 1, such as 0.8.", field=name)
    return found


def item_search(params: Params, path: str = "") -> Q:
    """Seeks `q` in the refs and texts of the items at `path`."""
    words = params.get("q", "").strip()
    if len(words) > LONGEST_SEARCH or "\0" in words:
        raise Refused(f"A search is text of up to {LONGEST_SEARCH} characters.", field="q")
    found = Q(**{f"{path}ref__icontains": words}) | Q(**{f"{path}text__icontains": words})
    return found if words else Q()
