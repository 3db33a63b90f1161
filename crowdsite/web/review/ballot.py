"""The questions as a reviewer sees them, and the options that come back."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.http import QueryDict

from crowdsite.common.errors import Refused
from crowdsite.projects.models import Option, Question
from crowdsite.projects.schema import Schema


@dataclass(frozen=True)
class Line:
    option: Option
    ticked: bool
    votes: int
    probability: float


def ballot(
    schema: Schema,
    ticked: Collection[int],
    votes: Mapping[int, int],
    probabilities: Mapping[str, float],
) -> list[tuple[Question, list[Line]]]:
    """The likeliest options come first, so that they get the digit keys."""
    questions = []
    for question in schema.questions:
        lines = [
            Line(option, option.pk in ticked, votes.get(option.pk, 0), probabilities.get(str(option.pk), 0))
            for option in schema.options_of(question)
            if not option.retired or option.pk in ticked
        ]
        lines.sort(key=lambda line: (not line.ticked, -line.votes, -line.probability))
        questions.append((question, lines))
    return questions


def cast(schema: Schema, data: QueryDict) -> list[int]:
    values = [value for question in schema.questions for value in data.getlist(f"q{question.pk}")]
    try:
        return [int(value) for value in values]
    except ValueError as error:
        raise Refused("That is not one of the options.") from error
