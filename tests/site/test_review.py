import pytest

from crowdsite.accounts.models import LogEntry
from crowdsite.common.errors import Refused
from crowdsite.consensus import audits
from crowdsite.consensus.reviewing import decide, queue_length, review_queue
from crowdsite.labeling.retiring import retire_option
from crowdsite.labeling.steering import set_withdrawn
from crowdsite.labeling.truths import NewTruth, set_truths
from crowdsite.projects.schema import schema_of
from tests.support.making import HUSKY, PUG, import_answers, join, make_project, refit, results
from tests.support.uploading import causes, counts, run_import

pytestmark = pytest.mark.django_db


@pytest.fixture
def project(client):
    project = make_project(items=4)
    rows = [(f"item-{n}", name, PUG) for n in range(3) for name in "abc"]
    import_answers(project, [*rows, ("item-3", "a", PUG), ("item-3", "b", HUSKY)])
    refit(project)
    client.force_login(join(project, "reviewer"))
    return project


def ticks(project, values):
    schema = schema_of(project)
    return {f"q{schema.options[pk].question_id}": pk for pk in schema.parse(values)}


def test_a_decision_is_final_logged_and_can_be_undone(client, project):
    queue = f"/projects/{project.pk}/review/"
    item = client.get(queue).context["item"]
    assert item.ref == "item-3"
    beagle = HUSKY | {"breed": "Beagle"}
    assert client.post(f"{queue}{item.pk}/", ticks(project, beagle), follow=True).context["item"] != item
    refit(project)
    assert results(project)["item-3"] == beagle
    assert project.items.get(pk=item.pk).outcome == "known"
    client.post(f"{queue}{item.pk}/undo/")
    refit(project)
    assert results(project)["item-3"] != beagle
    assert project.items.get(pk=item.pk).outcome == "open"
    assert LogEntry.objects.filter(action__in=["decision set", "decision removed"]).count() == 2


def test_a_decision_needs_the_main_question(client, project):
    page = client.post(f"/projects/{project.pk}/review/{project.items.first().pk}/", follow=True)
    assert "needs an answer" in page.text
    assert not project.truths.exists()


def test_a_reviewed_item_becomes_gold_but_uploaded_gold_is_the_managers(client, project):
    first, second = project.items.order_by("pk")[:2]
    client.post(f"/projects/{project.pk}/review/{first.pk}/", ticks(project, PUG) | {"use": "gold"})
    assert project.truths.values_list("use", "reviewed").get() == ("gold", True)
    uploaded = NewTruth(second.pk, schema_of(project).parse(PUG))
    set_truths(project=project, truths=[uploaded], use="gold", reviewed=False, by=project.owner)
    assert client.post(f"/projects/{project.pk}/review/{second.pk}/undo/").status_code == 403


def test_an_audit_measures_the_results_without_changing_them(client, project):
    before, page = results(project), f"/projects/{project.pk}/audit/"
    client.post(f"{page}draw/", {"size": 30})
    assert " checked" not in client.get(page).text
    while check := audits.next_check(project):
        verdict = {"breed": "Beagle"} if check.item.ref == "item-3" else PUG
        client.post(f"{page}{check.pk}/", ticks(project, verdict))
    refit(project)
    found = audits.measured(project)
    assert (found.count, found.score, results(project)) == (4, 0.75, before)
    assert found.low < 0.75 < found.high
    assert "75%" in client.get(page).text


def test_an_item_of_another_project_looks_missing(client, project):
    other = make_project().items.first()
    assert client.get(f"/projects/{project.pk}/review/?item={other.pk}").status_code == 404
    assert client.post(f"/projects/{project.pk}/review/{other.pk}/", ticks(project, PUG)).status_code == 404


def test_no_gold_asks_for_a_retired_option():
    project = make_project(items=2)
    schema, item = schema_of(project), project.items.earliest("pk")
    retire_option(project=project, option=schema.find_option(schema.main, "Pug"), by=project.owner)
    verdict = {"item": project.items.get(pk=item.pk), "options": schema.parse(PUG), "by": project.owner}
    with pytest.raises(Refused, match="'Pug' is retired"):
        decide(**verdict, use="gold")
    job = run_import(project, "gold", {"gold.csv": "item,label\nitem-0,Pug\nitem-1,Husky\n"})
    assert (counts(job), "is retired" in causes(job)[2]) == ((1, 0, 1), True)
    decide(**verdict)
    assert item.truth.use == "decision"


def test_the_first_of_two_reviewers_decides(project, client):
    item, husky = project.items.get(ref="item-3"), schema_of(project).parse(HUSKY)
    decide(item=item, options=husky, by=join(project, "reviewer"))
    address = f"/projects/{project.pk}/review/{item.pk}/"
    assert "Someone else" in client.post(address, ticks(project, PUG), follow=True).text
    assert project.truths.get().options == husky
    client.post(address, ticks(project, PUG) | {"seen": project.truths.get().pk})
    assert project.truths.get().options != husky


def test_uploaded_gold_that_a_manager_explains_is_still_uploaded_gold(project):
    item, pug = project.items.first(), schema_of(project).parse(PUG)
    set_truths(project=project, truths=[NewTruth(item.pk, pug)], use="gold", reviewed=False, by=None)
    decide(item=item, options=pug, use="gold", explanation="Flat face", by=project.owner)
    assert list(project.truths.values_list("reviewed", "explanation")) == [(False, "Flat face")]


def test_an_audit_gets_past_items_that_cannot_be_seen(project, client):
    run_import(project, "answers", {"answers.csv": "item,worker,label\nunseen,a,Pug\n"})
    refit(project)
    assert audits.draw(project=project, by=project.owner) == 4
    client.post(f"/projects/{project.pk}/audit/{audits.next_check(project).pk}/drop/")
    assert project.audit_checks.count() == 3


def test_the_queues_length_is_that_of_the_queue(project):
    decided, withdrawn = project.items.all()[:2]
    decide(item=decided, options=schema_of(project).parse(PUG), by=project.owner)
    set_withdrawn(item=withdrawn, withdrawn=True, by=project.owner)
    assert queue_length(project) == review_queue(project).count() == 2
