from decimal import Decimal

import pytest

from crowdsite.common.errors import Conflict, Refused
from crowdsite.consensus.models import WorkerQuality
from crowdsite.labeling import steering, workers
from crowdsite.transfer import payouts
from tests.support.making import PUG, import_answers, join, make_project, refit, work
from tests.support.uploading import client_of, fetch, fetch_rows, run_import

pytestmark = pytest.mark.django_db


def pay(project):
    payout = payouts.record_payout(project=project, by=project.owner)
    return {
        row["worker"]: (row["pay"], row["bonus"]) for row in fetch_rows(project, f"payouts/{payout.pk}.csv")
    }


def test_each_answer_is_paid_once_at_the_price_of_its_payout():
    project = make_project(items=10, overlap=5, price=Decimal("0.05"))
    ann, bob = join(project, name="ann"), join(project, name="bob")
    work(ann, project, limit=4), work(bob, project, limit=2), work(join(project, is_simulated=True), project)
    import_answers(project, [("item-0", "outsider", PUG)])
    workers.set_excluded(member=project.members.get(user=bob), excluded=True, by=project.owner)
    assert pay(project) == {"ann": ("0.20", "0.00"), "bob": ("0.10", "0.00")}
    with pytest.raises(Conflict, match="Nothing is due"):
        pay(project)
    steering.change_settings(project=project, price=Decimal("0.50"))
    work(ann, project, limit=3)
    assert pay(project) == {"ann": ("1.50", "0.00")}


def test_parts_of_a_cent_carry_over():
    project = make_project(items=10, price=Decimal("0.0075"))
    ann, paid = join(project, name="ann"), []
    for _ in range(4):
        work(ann, project, limit=2)
        paid.append(pay(project)["ann"][0])
    assert paid == ["0.02", "0.01", "0.02", "0.01"]


def test_the_bonus_follows_quality_and_goes_to_prolific_once():
    project = make_project(items=10, overlap=5, price=Decimal("0.05"), bonus=Decimal("0.15"))
    for name in ("ann", "bob"):
        work(join(project, name=name), project)
        project.members.filter(name=name).update(outside_id=f"5f{name}")
    refit(project)
    WorkerQuality.objects.update(quality=0.5)
    WorkerQuality.objects.filter(member__name="ann").update(quality=0.9)
    assert pay(project) == {"ann": ("0.50", "1.50"), "bob": ("0.50", "0.00")}
    assert fetch(project, f"payouts/{project.payouts.get().pk}.txt") == b"5fann,1.50\n"
    WorkerQuality.objects.update(quality=0.9)
    assert pay(project) == {"bob": ("0.00", "1.50")}


def test_a_double_click_records_one_payout_and_only_the_latest_can_be_undone():
    project = make_project(items=10, price=Decimal(1))
    ann, client = join(project, name="ann"), client_of(project.owner)
    for after in (0, 0, 1):
        work(ann, project, limit=1)
        client.post(f"/projects/{project.pk}/data/payouts/record/", {"after": after})
    first, second = payouts.with_totals(project).reverse()
    assert (first.answers, second.answers) == (1, 2)
    address = f"/api/v1/projects/{project.pk}/payouts/"
    assert client.delete(f"{address}{first.pk}/").status_code == 409
    assert client.delete(f"{address}{second.pk}/").status_code == 204
    assert client.get(f"{address}due/").json()["results"][0]["total"] == "2.00"
    assert client.post(address).json()["total"] == "2.00"
    assert [row["total"] for row in client.get(address).json()["results"]] == ["2.00", "1.00"]


def test_without_a_price_there_is_nothing_to_record():
    with pytest.raises(Refused, match="Set a price"):
        pay(make_project())


def test_what_is_due_when_a_project_moves_is_not_due_twice():
    project = make_project(items=4, overlap=2, price=Decimal("0.05"), bonus=Decimal("0.10"), bonus_quality=0)
    work(ann := join(project, name="ann"), project, limit=1)
    pay(project)
    work(ann, project), work(join(project, name="bob"), project)
    refit(project)
    owed = list(map(payouts.described, payouts.due(project)))
    job = run_import(None, "answers", {"p.zip": fetch(project, "archive.zip")}, by=project.owner)
    refit(copy := job.project)
    assert (payouts.due(copy), "1.15 USD was still due" in " ".join(job.notes)) == ([], True)
    payouts.undo_payout(payout=copy.payouts.latest("pk"), by=project.owner)
    assert list(map(payouts.described, payouts.due(copy))) == owed
