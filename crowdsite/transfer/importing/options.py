"""From the labels that a file names to a project's options."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from aggregation.text import quoted
from crowdsite.common.errors import Refused
from crowdsite.projects.models import Project, Question
from crowdsite.projects.questions import check_option_name, offer_for
from crowdsite.projects.schema import schema_of


class OptionFinder:
    """Remembers recent combinations, since most answers are one of a few."""

    def __init__(self, project: Project, features: Iterable[str]) -> None:
        self.project, self.schema = project, schema_of(project)
        asked = {name: self.schema.find_question(name) for name in features}
        self.features = {name: found for name, found in asked.items() if found in self.schema.features}
        self.unknown_features = [name for name in asked if name not in self.features]
        self._options = lru_cache(20_000)(self._find_options)
        self.offer = lru_cache(20_000)(self._find_offer)

    def options(self, labels: tuple[str, ...], features: Mapping[str, str]) -> list[int]:
        return self._options(labels, tuple(features.items()))

    def _find_options(self, labels: tuple[str, ...], features: tuple[tuple[str, str], ...]) -> list[int]:
        named = [(self.schema.main, label) for label in labels]
        named += [(self.features[name], value) for name, value in features if name in self.features]
        return sorted({self._option(question, name) for question, name in named})

    def _find_offer(self, offered: tuple[str, ...] | None, ticked: tuple[str, ...]) -> int | None:
        """By default the labels that the project shows, and always those that were ticked."""
        schema = self.schema
        if self.project.kind != Project.Kind.LABELS:
            return None
        chosen = set(self._options(ticked, ()))
        if offered is not None:
            found = (schema.find_option(schema.main, name) for name in offered)
            return self._offer_of(frozenset(chosen | {option.pk for option in found if option}))
        if not any(schema.options[pk].retired for pk in chosen):
            return schema.offer_id
        return self._offer_of(frozenset(chosen | {pk for pk, o in schema.options.items() if not o.retired}))

    def _offer_of(self, option_ids: frozenset[int]) -> int:
        return offer_for(self.project, option_ids).pk

    def _option(self, question: Question, name: str) -> int:
        option = self.schema.find_option(question, name)
        if option is None:
            check_option_name(name)
            raise Refused(f"{quoted(name)} is not an option of {quoted(question.name)}.")
        return option.pk
