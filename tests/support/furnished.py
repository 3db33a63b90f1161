"""A project with one of everything that an address can name."""

from types import SimpleNamespace

from django.utils import timezone

from crowdsite.accounts.users import issue_token
from crowdsite.consensus import audits, reviewing
from crowdsite.labeling import choosing, leases, steering
from crowdsite.projects.join_links import create_join_link
from crowdsite.projects.options import set_example
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import payouts, pictures
from crowdsite.transfer.webhooks_models import Webhook
from tests.support.making import HUSKY, PUG, import_answers, join, make_project, refit, submit
from tests.support.uploading import picture, run_import

# Every ref, file name, explanation and other worker's name holds this.
PRIVATE = "hush"


def furnished_project():
    """The owner, a reviewer and a worker have each answered the item `key`. `item_id` is gold."""
    project = make_project(items=0, overlap=5, price="0.10")
    owner, schema = project.owner, schema_of(project)
    files = {f"{PRIVATE}/{PRIVATE}-{n}.png": picture((n, 0, 0)) for n in range(6)}
    job = run_import(project, "items", files)
    steering.publish(project=project, by=owner)
    first, second, *_ = items = list(project.items.order_by("pk"))
    import_answers(project, [(item.ref, f"{PRIVATE}-worker", HUSKY) for item in items[:3]])
    people = {"owner": owner, "reviewer": join(project, "reviewer"), "worker": join(project)}
    for user in people.values():
        choosing.claim([first.pk])
        leases.grant(project.members.get(user=user), first.pk, "work", timezone.now())
        submit(user, project, first.key)
    reviewing.decide(item=second, options=schema.parse(PUG), use="gold", explanation=PRIVATE, by=owner)
    run, option = refit(project), schema.options_of(schema.main)[0]
    audits.draw(project=project, size=1, by=owner)
    set_example(project=project, option=option, stored_name=pictures.store_example(project, picture()))
    issue_token(user=owner)
    link = create_join_link(project=project, by=owner, kind="guest")
    parts = {
        "project_id": project.pk,
        "key": first.key,
        "item_id": second.pk,
        "member_id": project.members.get(user=people["worker"]).pk,
        "question_id": schema.features[0].pk,
        "option_id": option.pk,
        "run_id": run.pk,
        "check_id": project.audit_checks.get().pk,
        "link_id": link.pk,
        "import_id": job.pk,
        "payout_id": payouts.record_payout(project=project, by=owner).pk,
        "webhook_id": Webhook.objects.create(project=project, url="http://127.0.0.1/", events=[]).pk,
        "token_id": owner.tokens.get().pk,
    }
    return SimpleNamespace(project=project, people=people, parts=parts, link=link)
