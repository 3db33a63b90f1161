"""Which item a name in a file means, when one side says `1.jpg` and the other `photos/1.jpg`."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from aggregation.text import clean, listed, quoted
from crowdsite.common.db import marks, query
from crowdsite.common.errors import Refused
from crowdsite.projects.models import Project

PICTURE_SUFFIXES = tuple(
    f".{name}" for name in ("jpg", "jpeg", "png", "webp", "gif", "tif", "tiff", "bmp", "avif", "heic", "heif")
)
# In bytes, since PostgreSQL cannot index much more.
MAX_REF = 2000
_MOST_NAMED = 5


def check_ref(ref: str) -> None:
    if len(ref) > MAX_REF // 4 and len(ref.encode()) > MAX_REF:
        raise Refused(f"The item's name {quoted(ref)} is longer than {MAX_REF:,} bytes.")


def content_checksum(text: str, image_url: str = "") -> str:
    content = f"{text}\0{image_url}" if text and image_url else text or image_url
    return hashlib.sha256(content.encode()).hexdigest()


def is_address(name: str) -> bool:
    return name[:8].lower().startswith(("http://", "https://"))


def path_parts(name: str) -> list[str]:
    if is_address(name):
        path = name.partition("?")[0].partition("#")[0]
        # Where the path names no picture, as in …/open?id=7, the query does.
        name = clean(unquote(path)) if path.lower().endswith(PICTURE_SUFFIXES) else name
    return name.replace("\\", "/").split("/")


class Paths:
    """Names, found by any name that is the end of one or ends with one, with or without `.jpg`."""

    def __init__(self, names: Iterable[str]) -> None:
        self._whole: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._ends: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            whole, *ends = _endings(name)
            self._whole[whole].append(name)
            for end in ends:
                self._ends[end].append(name)

    def __bool__(self) -> bool:
        return bool(self._whole)

    def find(self, name: str) -> list[str]:
        """Only the first few, which is enough to tell one from several."""
        endings, suffix = _endings(name), _suffix(name)
        groups = [self._ends.get(endings[0], []), *(self._whole.get(end, []) for end in endings)]
        found: list[str] = []
        for other in (other for group in groups for other in group):
            if other == name:
                return [name]
            if not suffix or _suffix(other) in ("", suffix):
                found.append(other)
            if len(found) == _MOST_NAMED:
                break
        return found

    def pair(self, names: Iterable[str]) -> tuple[dict[str, str], dict[str, list[str]]]:
        """The names that mean exactly one of these, and the doubtful ones with what they could mean.

        Where two names could mean the same one, neither does, unless it is spelled the same.
        """
        found = {name: others for name in names if (others := self.find(name))}
        claims = Counter(others[0] for others in found.values() if len(others) == 1)
        sure = {
            name: others[0]
            for name, others in found.items()
            if others == [name] or (len(others) == 1 and claims[others[0]] == 1)
        }
        return sure, {name: others for name, others in found.items() if name not in sure}


def _suffix(name: str) -> str:
    last = path_parts(name)[-1].lower()
    return last[last.rindex(".") :] if last.endswith(PICTURE_SUFFIXES) else ""


def _endings(name: str) -> list[tuple[str, ...]]:
    """The path without its suffix, then its shorter and shorter ends."""
    parts = path_parts(name)[-12:]
    parts[-1] = parts[-1][: len(parts[-1]) - len(_suffix(name))]
    return [tuple(parts[start:]) for start in range(len(parts))]


def ambiguity(name: str, others: list[str]) -> str:
    if len(others) > 1:
        return f"{quoted(name)} is ambiguous: it could be {listed(others)}. Use the item's full name."
    return f"{quoted(name)} is ambiguous: another name in this file could also mean {quoted(others[0])}."


class ItemFinder:
    """Finds items by ref, then by their text or address, then by the end of a picture's path."""

    def __init__(self, project: Project, all_names: Callable[[], Iterable[str]]) -> None:
        self._project = project
        pictures = project.items.exclude(picture="", image_url="").values_list("ref", "image_url")
        # A ref such as `1` beside an address is an id, and says nothing of the picture's name.
        refs = {address if address and not _suffix(ref) else ref: ref for ref, address in pictures}
        paths = Paths(refs)
        sure, self._doubtful = paths.pair(set(all_names())) if paths else ({}, {})
        self._sure = {name: refs[path] for name, path in sure.items() if _suffix(name) or refs[path] == path}

    def find(self, names: Iterable[str]) -> tuple[dict[str, int], dict[str, str]]:
        """For one chunk of names: the items' ids, and why each doubtful name has none."""
        wanted = set(names)
        ids = item_ids(self._project, wanted)
        rest = {content_checksum(name): name for name in wanted - ids.keys()}
        same_content = refs_by_checksum(self._project, rest)
        refs, causes = {}, {}
        for checksum, name in rest.items():
            found = same_content.get(checksum, [])
            if len(found) == 1 or (not found and name in self._sure):
                refs[name] = found[0] if found else self._sure[name]
            elif others := found[:_MOST_NAMED] or self._doubtful.get(name):
                causes[name] = ambiguity(name, others)
        others_ids = item_ids(self._project, refs.values())
        return ids | {name: others_ids[ref] for name, ref in refs.items()}, causes


def item_ids(project: Project, refs: Iterable[str]) -> dict[str, int]:
    return {ref: pk for ref, pk, _ in _select(project, "ref", list(refs))}


def refs_by_checksum(project: Project, checksums: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for checksum, _, ref in _select(project, "checksum", list(checksums), "AND checksum > ''"):
        found[checksum].append(ref)
    return found


def _select(project: Project, column: str, values: list[str], condition: str = "") -> list[tuple]:
    if not values:
        return []
    return query(
        f"SELECT {column}, id, ref FROM projects_item"
        f" WHERE project_id = %s AND {column} IN ({marks(values)}) {condition}",
        project.pk,
        *values,
    )
