"""Whatever happens in whatever order, the queue's counts stay true and no worker misses an item."""

from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from crowdsite.labeling import answers, steering
from crowdsite.labeling.models import Answer, Lease, Skip
from crowdsite.labeling.progress import progress_of
from crowdsite.labeling.truths import NewTruth, remove_truth, set_truths
from crowdsite.labeling.workers import set_excluded
from crowdsite.projects.schema import schema_of
from tests.support.making import HUSKY, PUG, hand, import_answers, join, make_project, refit, submit, work

ACTIONS = (
    ["ask"] * 3
    + ["answer"] * 5
    + ["skip", "expire", "run", "limits", "exclude", "truth", "withdraw", "import"]
)
STEPS = st.lists(
    st.tuples(st.sampled_from(ACTIONS), st.integers(0, 2), st.integers(0, 3)), min_size=8, max_size=25
)


def act(project, action, user, number):
    member, item = project.members.get(user=user), project.items.order_by("pk")[number]
    lease = member.leases.exclude(item__answers__member=member).order_by("pk").first()
    if action == "ask":
        hand(user, project)
    elif action == "answer" and lease:
        assert submit(user, project, lease.item.key, HUSKY if number else PUG).created
    elif action == "skip" and lease:
        answers.skip(user=user, project_id=project.pk, key=lease.item.key)
    elif action == "expire":
        member.leases.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif action == "run":
        refit(project)
    elif action == "limits":
        steering.change_settings(project=project, min_answers=1 + number % 2, max_answers=2 + number // 2)
    elif action == "exclude":
        set_excluded(member=member, excluded=not member.excluded, by=project.owner)
    elif action == "truth" and project.truths.filter(item=item).exists():
        remove_truth(item=item, by=project.owner)
    elif action == "truth":
        truths = [NewTruth(item.pk, schema_of(project).parse(PUG))]
        set_truths(project=project, truths=truths, use="gold", reviewed=False, by=project.owner)
    elif action == "withdraw":
        steering.set_withdrawn(item=item, withdrawn=not item.withdrawn, by=project.owner)
    elif action == "import":
        import_answers(project, [(item.ref, member.name, PUG)])


@pytest.mark.django_db
@settings(max_examples=20, phases=[Phase.generate])  # shrinking through a database takes minutes
@given(STEPS)
def test_counts_stay_true_and_nothing_is_missed(steps):
    project = make_project(items=4, overlap=2)
    users = [join(project) for _ in range(3)]
    for action, who, number in steps:
        act(project, action, users[who], number)
    for user in users * 2:
        work(user, project)
    assert progress_of(project).answers == project.answers.counted().count()
    for item in project.items.all():
        assert item.answered == Answer.objects.counted().filter(item=item).count()
        assert item.leased == Lease.objects.filter(item=item, held=True, purpose="work").count() == 0
        if item.wanted > item.answered:
            for member in project.members.filter(user__in=users, excluded=False):
                pair = {"item": item, "member": member}
                assert Answer.objects.filter(**pair).exists() or Skip.objects.filter(**pair).exists()
