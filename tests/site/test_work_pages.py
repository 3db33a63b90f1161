import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowdsite.labeling import truths
from crowdsite.projects.schema import schema_of
from tests.support.making import PUG, hand, join, make_project, make_user, work
from tests.support.working import change_option, picture_project, store_picture

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("role", "statuses"),
    [
        ("stranger", [302] * 5),
        ("outsider", [404] * 5),
        ("worker", [200, 200, 200, 403, 200]),
        ("manager", [200] * 5),
        ("admin", [302, 404, 200, 200, 404]),
    ],
)
def test_who_may_open_what(client, role, statuses):
    project = make_project()
    option = change_option(project, "Pug", example=store_picture(project))
    if role in ("worker", "manager"):
        client.force_login(join(project, role))
    elif role != "stranger":
        client.force_login(make_user("admin" if role == "admin" else "requester"))
    base = project.get_absolute_url()
    paths = ["work/", "work/refresh/", f"options/{option.pk}/example/", "preview/"]
    replies = [*(client.get(base + path) for path in paths), client.post(f"{base}work/finish/")]
    assert [reply.status_code for reply in replies] == statuses


def test_an_example_belongs_to_its_own_project(client):
    mine, other = make_project(), make_project()
    foreign = change_option(other, "Pug", example=store_picture(other))
    client.force_login(join(mine))
    for option in (foreign, change_option(mine, "Pug", description="Has no picture")):
        assert client.get(f"/projects/{mine.pk}/options/{option.pk}/example/").status_code == 404


def test_the_page_names_no_file_and_no_retired_option_and_takes_no_lease(client):
    project = picture_project()
    change_option(project, "Beagle", retired=True)
    worker = join(project)
    client.force_login(worker)
    assert "Beagle" not in client.get(f"/projects/{project.pk}/work/").text
    assert not project.leases.exists()
    work(worker, project)
    assert ".jpg" not in client.get(f"/projects/{project.pk}/work/").text


def test_gold_can_be_revised_like_any_item_but_training_cannot(client):
    project = make_project(items=12)
    right, (first, second, *_) = schema_of(project).parse(PUG), project.items.order_by("pk")
    for item, use in ((first, "training"), (second, "gold")):
        new = [truths.NewTruth(item.pk, right)]
        truths.set_truths(project=project, truths=new, use=use, reviewed=False, by=None)
    worker = join(project)
    seen = work(worker, project, limit=9)
    client.force_login(worker)
    recent = client.get(f"/projects/{project.pk}/work/").context["setup"]["recent"]
    assert [answer["card"]["text"] for answer in recent] == seen[1:]


def test_queries_do_not_grow_with_answers(client):
    project = make_project(items=20)
    worker = join(project)
    client.force_login(worker)
    counts = []
    for answers in (1, 15):
        work(worker, project, limit=answers)
        with CaptureQueriesContext(connection) as queries:
            client.get(f"/projects/{project.pk}/work/")
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 6


def test_a_hand_tells_of_price_and_new_options_at_no_query(django_assert_num_queries):
    project = make_project(price="0.05")
    worker = join(project)
    before = hand(worker, project)
    change_option(project, "Pug", name="Mops")
    with django_assert_num_queries(0):
        told = before.public()
    assert float(told["price"]) == 0.05
    assert hand(worker, project).public()["schema"] != told["schema"]
