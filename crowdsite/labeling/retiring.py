"""Taking options and features out of a project, without breaking an answer that uses them."""

from aggregation.text import counted
from crowdsite.accounts.audit_log import log
from crowdsite.accounts.models import User
from crowdsite.common.db import chunks, writing
from crowdsite.common.errors import Conflict, Refused
from crowdsite.labeling.lifecycle import unfinished_jobs
from crowdsite.labeling.queue import lock_queue
from crowdsite.projects.models import Option, Project, Question, Truth
from crowdsite.projects.options import discard_example
from crowdsite.projects.questions import editing


def retire_option(*, project: Project, option: Option, by: User, release_gold: bool = False) -> None:
    """Workers could no longer pass gold whose answer this is: `release_gold` makes it a plain decision."""
    with writing():
        queue = lock_queue(project.pk)
        with editing(project):
            _keep_another(option)
            gold = gold_needing(project, option)
            if gold and not release_gold:
                raise Conflict(
                    f"{option.name!r} is the right answer of {counted(len(gold), 'gold item')}, which workers"
                    " could then only get wrong. Open the option to retire it all the same."
                )
            for chunk in chunks(gold):
                Truth.objects.filter(pk__in=chunk).update(use=Truth.Use.DECISION)
            if gold:
                queue.has_gold = project.truths.filter(use=Truth.Use.GOLD).exists()
                queue.save(update_fields=["has_gold"])
                log(by, "gold made decisions", counted(len(gold), "item"), project_id=project.pk)
            option.retired = True
            option.save(update_fields=["retired"])
            log(by, "option retired", option.name, project_id=project.pk)


def restore_option(*, project: Project, option: Option, by: User) -> None:
    with editing(project):
        option.retired = False
        option.save(update_fields=["retired"])
        log(by, "option brought back", option.name, project_id=project.pk)


def gold_needing(project: Project, option: Option) -> list[int]:
    """The ids of the gold that tests workers on this option. Features are not tested."""
    if option.question.kind == Question.Kind.FEATURE:
        return []
    gold = project.truths.exclude(use=Truth.Use.DECISION).values_list("pk", "options")
    return [pk for pk, options in gold if option.pk in options]


def is_untouched(project: Project) -> bool:
    """Whether no answer, truth or result names an option, and no open page or import is about to."""
    return not (
        project.answers.exists()
        or project.truths.exists()
        or project.leases.exists()
        or project.items.filter(version__gt=0).exists()
        or any(jobs.exists() for jobs in unfinished_jobs(project.pk))
    )


def delete_option(*, project: Project, option: Option, by: User) -> None:
    with editing(project):
        _require_untouched(project, "Retire the option instead.")
        _keep_another(option)
        discard_example(option)
        # No answer may later claim to have seen it, since exports name the labels that were offered.
        stale = [pk for pk, shown in project.offers.values_list("pk", "options") if option.pk in shown]
        project.offers.filter(pk__in=stale).delete()
        option.delete()
        log(by, "option deleted", option.name, project_id=project.pk)


def delete_feature(*, project: Project, question: Question, by: User) -> None:
    if question.kind != Question.Kind.FEATURE:
        raise Refused("The main question cannot be deleted.")
    with editing(project):
        _require_untouched(project, "A clone of the project can do without this feature.")
        for option in question.options.exclude(example=""):
            discard_example(option)
        question.delete()
        log(by, "feature deleted", question.name, project_id=project.pk)


def _require_untouched(project: Project, advice: str) -> None:
    if not is_untouched(project):
        raise Conflict(f"Work on this project has begun, so nothing that it asks can be deleted. {advice}")


def _keep_another(option: Option) -> None:
    if not option.question.options.filter(retired=False).exclude(pk=option.pk).exists():
        raise Refused("A question needs at least one option in use.")
