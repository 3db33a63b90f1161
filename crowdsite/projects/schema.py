"""A project's questions and options, cached: checks answers, and turns names into ids and back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from aggregation.text import fold
from crowdsite.common.codes import digest
from crowdsite.common.errors import Refused
from crowdsite.projects.models import Offer, Option, Project, Question


@dataclass(frozen=True)
class Schema:
    """Shared between threads, so nothing in it may be changed."""

    questions: tuple[Question, ...]  # the main question first
    options: Mapping[int, Option]  # by id, in display order, retired ones too
    offer_id: int | None  # the labels shown now; None for a category
    offer_ids: frozenset[int]

    @property
    def main(self) -> Question:
        return self.questions[0]

    @property
    def features(self) -> tuple[Question, ...]:
        return self.questions[1:]

    def options_of(self, question: Question) -> list[Option]:
        return list(self._by_name[question.pk].values())

    def offered(self, question: Question) -> list[Option]:
        return [option for option in self.options_of(question) if not option.retired]

    def find_question(self, name: str) -> Question | None:
        return self._questions_by_name.get(fold(name))

    def find_option(self, question: Question, name: str) -> Option | None:
        return self._by_name[question.pk].get(fold(name))

    def picked(self, question: Question, option_ids: Iterable[int]) -> list[int]:
        return [pk for pk in option_ids if self.options[pk].question_id == question.pk]

    def names(self, question: Question, option_ids: Iterable[int]) -> list[str]:
        return [self.options[pk].name for pk in self.picked(question, option_ids)]

    def retired_among(self, option_ids: Iterable[int]) -> list[str]:
        """Of the main question: gold that needs one could only be failed."""
        return self.names(self.main, [pk for pk in option_ids if self.options[pk].retired])

    def in_words(self, option_ids: Iterable[int]) -> str:
        names = [name for question in self.questions for name in self.names(question, option_ids)]
        return ", ".join(names) or "None apply"

    def values(self, option_ids: Iterable[int]) -> dict[str, str | list[str]]:
        """The inverse of `parse`."""
        found: dict[str, str | list[str]] = {}
        for question in self.questions:
            names = self.names(question, option_ids)
            if question.kind == Question.Kind.LABELS:
                found[question.name] = names
            elif names:
                found[question.name] = names[0]
        return found

    def parse(self, values: object) -> list[int]:
        """Option ids from `{"breed": "Pug"}` or `{"tags": ["sky"]}`. A feature may be left out or null."""
        if not isinstance(values, dict):
            raise Refused("Give an object with one entry per question.", field="values")
        option_ids: list[int] = []
        asked = set()
        for key, value in values.items():
            question = self.find_question(key)
            if question is None:
                raise Refused(f"This project has no question {key[:80]!r}.", field="values")
            if value is not None or question == self.main:
                option_ids += self._parse_value(question, value)
                asked.add(question)
        if self.main not in asked:
            raise Refused(f"The question {self.main.name!r} needs an answer.", field="values")
        return self.check(option_ids)

    def check(self, option_ids: object) -> list[int]:
        """The ids in their stored form. Retired options pass: an open page may still show them."""
        if not isinstance(option_ids, list) or not all(
            type(pk) is int and pk in self.options for pk in option_ids
        ):
            raise Refused("Give a list of this project's option ids.", field="options")
        unique = sorted(set(option_ids))
        for question in self.questions:
            count = len(self.picked(question, unique))
            if question.kind == Question.Kind.CATEGORY and count == 0:
                raise Refused(f"The question {question.name!r} needs an answer.", field="options")
            if question.kind != Question.Kind.LABELS and count > 1:
                raise Refused(f"The question {question.name!r} takes one answer.", field="options")
        return unique

    def _parse_value(self, question: Question, value: object) -> list[int]:
        many = question.kind == Question.Kind.LABELS
        names = value if many else [value]
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            expected = "a list of option names" if many else "one option's name"
            raise Refused(f"The question {question.name!r} takes {expected}.", field="values")
        option_ids = []
        for name in names:
            option = self.find_option(question, name)
            if option is None:
                raise Refused(f"{name[:80]!r} is not an option of {question.name!r}.", field="values")
            option_ids.append(option.pk)
        return option_ids

    @cached_property
    def _questions_by_name(self) -> dict[str, Question]:
        return {fold(question.name): question for question in self.questions}

    @cached_property
    def _by_name(self) -> dict[int, dict[str, Option]]:
        found: dict[int, dict[str, Option]] = {question.pk: {} for question in self.questions}
        for option in self.options.values():
            found[option.question_id][fold(option.name)] = option
        return found


def schema_of(project: Project) -> Schema:
    return _load(project.pk, project.schema_key)


def offer_digest(option_ids: Iterable[int]) -> str:
    return digest(str(sorted(option_ids)))


@lru_cache(maxsize=256)
def _load(project_id: int, schema_key: str) -> Schema:
    # Offers first and questions last, so that each finds what it refers to despite an edit meanwhile.
    offers = dict(Offer.objects.filter(project=project_id).order_by("pk").values_list("digest", "pk"))
    options = {option.pk: option for option in Option.objects.filter(question__project=project_id)}
    shown = offer_digest(pk for pk, option in options.items() if not option.retired)
    return Schema(
        questions=tuple(Question.objects.filter(project=project_id)),
        options=options,
        offer_id=offers.get(shown, max(offers.values(), default=None)),
        offer_ids=frozenset(offers.values()),
    )
