"""Adding and renaming questions, and adding options."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from django.db.models import F, Max

from aggregation.text import clean, fold
from crowdsite.common.checks import save_checked
from crowdsite.common.codes import new_key
from crowdsite.common.db import writing
from crowdsite.common.errors import Refused
from crowdsite.projects.models import Offer, Option, Project, Question
from crowdsite.projects.schema import offer_digest

MAX_QUESTIONS = 50
MAX_OPTIONS = 10_000
MAX_OPTION_LENGTH = 500


@dataclass(frozen=True)
class QuestionSpec:
    name: str
    kind: str
    options: Sequence[str]


@contextmanager
def editing(project: Project) -> Iterator[None]:
    """Every change to questions, options or hints goes through here, so that caches and results follow."""
    with writing():
        # Also takes the row's lock, so edits happen one at a time.
        Project.objects.filter(pk=project.pk).update(schema_key=new_key(), revision=F("revision") + 1)
        yield
        if project.kind == Project.Kind.LABELS:
            shown = Option.objects.filter(question__project=project, retired=False)
            offer_for(project, shown.values_list("pk", flat=True))
    project.refresh_from_db(fields=["schema_key", "revision"])


def offer_for(project: Project, option_ids: Iterable[int]) -> Offer:
    options = sorted(option_ids)
    return Offer.objects.get_or_create(
        project=project, digest=offer_digest(options), defaults={"options": options}
    )[0]


def add_question(*, project: Project, spec: QuestionSpec) -> Question:
    with editing(project):
        existing = list(project.questions.all())
        if existing and (spec.kind != Question.Kind.FEATURE or project.kind != Project.Kind.CATEGORY):
            raise Refused(
                "A project asks for one label set, or for one category and its features.", field="questions"
            )
        if len(existing) >= MAX_QUESTIONS:
            raise Refused(f"A project can have {MAX_QUESTIONS} questions at most.", field="questions")
        if fold(spec.name) in {fold(question.name) for question in existing}:
            raise Refused(f"Two questions are called {spec.name!r}.", field="questions")
        position = existing[-1].position + 1 if existing else 0
        question = Question(project=project, name=clean(spec.name), kind=spec.kind, position=position)
        save_checked(question)
        if not add_options(project=project, question=question, names=spec.options):
            raise Refused(f"The question {question.name!r} needs options.", field="questions")
    return question


def rename_question(*, project: Project, question: Question, name: str) -> None:
    with editing(project):
        others = project.questions.exclude(pk=question.pk).values_list("name", flat=True)
        if fold(name) in map(fold, others):
            raise Refused(f"Two questions would be called {name!r}.", field="name")
        question.name = clean(name)
        save_checked(question, only=["name"])


def add_options(*, project: Project, question: Question, names: Iterable[str]) -> list[Option]:
    """Adds the names that are new. Blank ones, and other spellings of a known one, are passed over."""
    with editing(project):
        known = {fold(name) for name in question.options.values_list("name", flat=True)}
        last = question.options.aggregate(last=Max("position", default=0))["last"]
        added: list[Option] = []
        for name in map(clean, names):
            if name and fold(name) not in known:
                check_option_name(name)
                known.add(fold(name))
                added.append(Option(question=question, name=name, position=last + len(added) + 1))
        if len(known) > MAX_OPTIONS:
            raise Refused(f"A question can have {MAX_OPTIONS:,} options at most.", field="options")
        return Option.objects.bulk_create(added)


def check_option_name(name: str) -> None:
    if len(name) > MAX_OPTION_LENGTH:
        raise Refused(f"{name[:40]!r}… is longer than {MAX_OPTION_LENGTH} characters.", field="options")
    if "\0" in name:
        raise Refused("An option cannot hold a null character.", field="options")
