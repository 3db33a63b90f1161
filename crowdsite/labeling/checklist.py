"""What a requester should know before publishing."""

from dataclasses import dataclass

from django.db.models import Count

from aggregation.text import counted
from crowdsite.labeling.progress import progress_of
from crowdsite.labeling.queue import NO_CONTENT
from crowdsite.projects.join_links import usable_links
from crowdsite.projects.models import Outcome, Project, Truth


@dataclass(frozen=True)
class Check:
    title: str
    state: str  # "ready", "advice" or "blocked"
    text: str
    page: str  # where to change it, below the project's address


def checklist(project: Project) -> list[Check]:
    progress = progress_of(project)
    gold = dict(project.truths.values_list("use").annotate(count=Count("*")).order_by())
    return [
        _items(project, progress.items - progress.outcomes[Outcome.ABSENT]),
        _instructions(project),
        _people(project, progress.able_workers),
        _collection(project, progress.open),
        _gold(project, gold.get(Truth.Use.GOLD, 0), gold.get(Truth.Use.TRAINING, 0)),
    ]


def _items(project: Project, count: int) -> Check:
    if count and project.items.exclude(NO_CONTENT).exists():
        return Check("Items", "ready", f"{counted(count, 'item')}. You can add more later.", "data/")
    return Check("Items", "blocked", "Add at least one image or text.", "data/")


def _instructions(project: Project) -> Check:
    if project.instructions.strip():
        return Check("Instructions", "ready", "Workers have them at hand while they label.", "setup/")
    return Check("Instructions", "advice", "There are none. A few lines help workers to agree.", "setup/")


def _people(project: Project, workers: int) -> Check:
    links = usable_links(project).count()
    have = f"{counted(workers, 'worker')} and {counted(links, 'open join link')}."
    if links or workers >= project.max_answers:
        return Check("People", "ready", have, "people/")
    need = f"An item may need {counted(project.max_answers, 'answer')}, each from a different person."
    return Check("People", "advice", f"{have} {need}", "people/")


def _collection(project: Project, items: int) -> Check:
    fewest, most, state = items * project.min_answers, items * project.max_answers, "ready"
    if project.is_adaptive:
        text = (
            f"{project.min_answers} to {project.max_answers} answers per item, stopping at"
            f" {project.target_confidence * 100:g}% confidence: {fewest:,} to {most:,} in all"
        )
    else:
        text = f"{counted(project.max_answers, 'answer')} per item: {most:,} in all"
    if project.price:
        text += f", costing up to {most * (project.price + project.bonus):,.2f} {project.currency}"
    text += ", not counting gold."
    if project.budget is not None:
        text += f" Work stops at the budget of {counted(project.budget, 'answer')}."
        if project.budget < fewest:
            state, text = "advice", text + " That is too few to cover every item."
    return Check("Answers", state, text, "setup/collection/")


def _gold(project: Project, hidden: int, training: int) -> Check:
    have = f"{counted(hidden, 'hidden gold item')} and {training:,} for training."
    if project.entry_test_size > hidden:
        wish = f"The entry test asks for {project.entry_test_size}, so it will be"
        return Check("Gold", "advice", f"{have} {wish} {'shorter' if hidden else 'left out'}.", "data/")
    if hidden or training:
        return Check("Gold", "ready", have, "data/")
    text = "None, which is fine. Items whose answer you know would let the site train and test workers."
    return Check("Gold", "ready", text, "data/")
