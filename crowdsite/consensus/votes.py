"""Results beside the answers that they came from."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from statistics import fmean

from django.db.models import Count

from crowdsite.consensus.models import Result
from crowdsite.labeling.models import Answer
from crowdsite.projects.models import Option, Question
from crowdsite.projects.schema import Schema

WORTH_SHOWING = 0.05  # the chance of an option that nobody gave

Weights = Mapping[int, Mapping[int, float]]  # member id → option id → log-odds


@dataclass
class Votes:
    answers: int = 0
    blank: int = 0  # "none apply"
    options: Counter[int] = field(default_factory=Counter)


@dataclass(frozen=True)
class Contender:
    option: Option
    votes: int
    chance: float | None
    chosen: bool


@dataclass(frozen=True)
class Verdict:
    """One question of one item."""

    question: Question
    confidence: float | None
    contenders: list[Contender]  # the chosen first, then by votes

    @property
    def chosen(self) -> list[Contender]:
        return [one for one in self.contenders if one.chosen]

    @property
    def outvoted(self) -> list[Contender]:
        return [one for one in self.contenders if one.votes and not one.chosen]


def votes_on(item_ids: Collection[int]) -> dict[int, Votes]:
    found: dict[int, Votes] = defaultdict(Votes)
    answers = Answer.objects.filter(item__in=item_ids).counted()
    for item_id, options, count in answers.values_list("item", "options").annotate(count=Count("*")):
        votes = found[item_id]
        votes.answers += count
        votes.blank += 0 if options else count
        votes.options.update(dict.fromkeys(options, count))
    return found


def verdicts_of(schema: Schema, result: Result | None, votes: Votes) -> list[Verdict]:
    chosen = set(result.options if result else ())
    chances = {int(pk): chance for pk, chance in result.probabilities.items()} if result else {}
    likely = {pk for pk, chance in chances.items() if chance >= WORTH_SHOWING}
    contenders = [
        Contender(schema.options[pk], votes.options[pk], chances.get(pk, 0) if result else None, pk in chosen)
        for pk in (chosen | likely | votes.options.keys()) & schema.options.keys()
    ]
    contenders.sort(key=lambda one: (not one.chosen, -one.votes, one.option.position))
    confidences = result.feature_confidence | {str(schema.main.pk): result.confidence} if result else {}
    return [
        Verdict(
            question,
            confidences.get(str(question.pk)),
            [one for one in contenders if one.option.question_id == question.pk],
        )
        for question in schema.questions
    ]


@dataclass
class Pull:
    """Sums of log-odds. Only an answer to a label set speaks against a label, by leaving it out."""

    toward: float = 0.0
    against: float = 0.0


def pulls_of(
    verdict: Verdict, given: Mapping[int, Collection[int]], weights: Weights
) -> tuple[dict[int, Pull], dict[int, float]]:
    """The answers' pull on each contending option, and the weight of each member's answer."""
    options = {one.option.pk: Pull() for one in verdict.contenders}
    members = {}
    for member in given.keys() & weights.keys():
        odds, picks = weights[member], set(given[member])
        if verdict.question.kind == Question.Kind.CATEGORY:
            # Only differences between categories matter, so those not given are the zero.
            rest = fmean([value for pk, value in odds.items() if pk not in picks] or [0])
            shares = {pk: odds[pk] - rest for pk in picks & odds.keys() & options.keys()}
        else:
            shares = {pk: odds[pk] if pk in picks else -odds[pk] for pk in odds.keys() & options.keys()}
        for pk, share in shares.items():
            if pk in picks:
                options[pk].toward += share
            else:
                options[pk].against += share
        if shares:
            members[member] = fmean(shares.values())
    return options, members
