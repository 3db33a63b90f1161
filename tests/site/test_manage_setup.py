import io
import re
from decimal import Decimal

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from PIL import Image

from crowdsite.accounts.models import LogEntry, User
from crowdsite.common.errors import Refused
from crowdsite.consensus import coding, tasks
from crowdsite.consensus.models import Cloning, Deletion
from crowdsite.labeling import answers, intake
from crowdsite.labeling.lifecycle import rows_of
from crowdsite.labeling.truths import NewTruth, set_truths
from crowdsite.projects.join_links import create_join_link
from crowdsite.projects.models import Member, Option, Project
from crowdsite.projects.options import set_hints
from crowdsite.projects.questions import QuestionSpec
from crowdsite.projects.schema import schema_of
from crowdsite.transfer.pictures import store_image
from crowdsite.web.manage.starters import STARTERS
from crowdsite.web.manage.urls import project_patterns
from tests.support.making import PUG, SCENES, hand, join, make_project, make_user, refit, results, work

pytestmark = pytest.mark.django_db


class Manager:
    """Paths are relative to the project. Replies are the text of the page, before any redirect."""

    def __init__(self, project, user=None):
        self.project, self.client = project, Client()
        self.client.force_login(user or project.owner)

    def get(self, path):
        return self.client.get(self.project.get_absolute_url() + path)

    def post(self, path, **data):
        response = self.client.post(self.project.get_absolute_url() + path, data)
        assert response.status_code in (200, 302)
        self.project.refresh_from_db()
        return response.text + " ".join(map(str, response.wsgi_request._messages))

    def option(self, name):
        return Option.objects.get(question__project=self.project, name=name)

    def act(self, option, action="", **data):
        return self.post(f"setup/options/{self.option(option).pk}/{action}", **data)

    def names(self):
        schema = schema_of(self.project)
        return [option.name for option in schema.options_of(schema.main)]


def png():
    file = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(file, "PNG")
    return file.getvalue()


def make_gold(project):
    truth = NewTruth(project.items.earliest("pk").pk, schema_of(project).parse(PUG), "Flat face")
    set_truths(project=project, truths=[truth], use="gold", reviewed=False, by=None)


def create(client, **fields):
    given = {"name": "Dogs", "kind": "category", "question": "breed", "options": "Pug\nHusky"}
    return client.post(
        "/projects/new/", given | {"features-TOTAL_FORMS": 2, "features-INITIAL_FORMS": 0} | fields
    )


def test_a_project_is_made_from_options_as_people_paste_them(client):
    client.force_login(make_user("requester"))
    assert {client.get(f"/projects/new/?from={key}").status_code for key in STARTERS} == {200}
    feature = {"features-1-name": "hair", "features-1-options": "Short\r\nLong"}
    response = create(client, options=" Pug \r\n\r\npug\r\nHusky, Siberian\t\r\n", **feature)
    project = Project.objects.get()
    assert response.url == f"/projects/{project.pk}/data/"
    assert Manager(project).names() == ["Pug", "Husky, Siberian"]
    assert ([question.name for question in project.questions.all()], project.is_adaptive) == (
        ["breed", "hair"],
        True,
    )
    create(client, kind="labels", **feature)
    assert Project.objects.get(kind="labels").questions.count() == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"options": "Pug, Husky"}, "line of its own"),
        ({"options": "sky; sun", "kind": "labels"}, "line of its own"),
        ({"options": "Pug\tsmall\nHusky\tlarge"}, "single column"),
        ({"options": "Pug\n" + "x" * 501}, "longer than 500"),
        ({"features-0-name": "hair"}, "required"),
        ({"features-0-name": "Breed", "features-0-options": "a\nb"}, "Two questions"),
    ],
)
def test_a_bad_form_names_the_cause_and_keeps_what_was_typed(client, fields, cause):
    client.force_login(make_user("requester"))
    text = create(client, instructions="Look twice", **fields).text
    assert cause in text
    assert "Look twice" in text
    assert not Project.objects.exists()


def test_only_managers_reach_any_page_and_only_their_own_rows():
    project, other = make_project(), make_project()
    stranger, outsider, manager = (
        Client(),
        Manager(project, other.owner),
        Manager(project, join(project, "manager")),
    )
    teammates = [Manager(project, join(project, role)) for role in ("worker", "reviewer")]
    foreign = {
        "question": schema_of(other).features[0].pk,
        "option": min(schema_of(other).options),
        "member": other.members.get().pk,
        "link": create_join_link(project=other, by=other.owner).pk,
    }
    for route in ["setup/log/", *(str(pattern.pattern) for pattern in project_patterns)]:
        path = project.get_absolute_url() + re.sub(r"<int:(\w+)_id>", lambda m: str(foreign[m[1]]), route)
        clients = [stranger, outsider.client, *(mate.client for mate in teammates)]
        assert [client.post(path).status_code for client in clients] == [302, 404, 403, 403], path
        assert manager.client.get(path).status_code in ((404, 405) if "<" in route else (200, 405)), path
        assert "<" not in route or manager.client.post(path).status_code == 404, path
    assert teammates[0].client.get("/projects/new/").status_code == 403
    assert manager.client.post(f"/projects/{project.pk}/setup/clone/", {"name": "x"}).status_code == 403


def test_publishing_needs_items_and_archiving_can_be_undone():
    empty = Manager(make_project(items=0))
    assert "Needed" in empty.get("publish/").text
    assert "at least one image" in empty.post("publish/")
    manager = Manager(make_project(live=False, overlap=2, price=Decimal("0.05")))
    assert "6 in all, costing up to 0.30 USD" in manager.get("publish/").text
    seen = []
    for path in [
        "pause/",
        "setup/archive/",
        "setup/unarchive/",
        "publish/",
        "setup/archive/",
        "setup/unarchive/",
    ]:
        manager.post(path)
        seen.append(manager.project.status)
    assert seen == ["draft", "archived", "draft", "live", "archived", "paused"]


def test_collection_and_pay_are_saved():
    manager = Manager(project := make_project())
    form = {"method": "vote", "entry_test_size": 5, "pass_mark": 80, "target_confidence": 97.5, "overlap": 3}
    assert "cannot be more" in manager.post(
        "setup/collection/", mode="adaptive", min_answers=5, max_answers=2, **form
    )
    manager.post("setup/collection/", mode="adaptive", min_answers=2, max_answers=9, budget=40, **form)
    assert (project.min_answers, project.max_answers, project.target_confidence, project.budget) == (
        2,
        9,
        0.975,
        40,
    )
    manager.post("setup/collection/", mode="fixed", min_answers="", max_answers="nonsense", **form)
    assert (
        set(project.items.values_list("wanted", flat=True))
        == {project.min_answers, project.max_answers, 3}
        == {3}
    )
    assert (project.method, project.pass_mark, project.budget) == ("vote", 0.8, None)
    manager.post("setup/pay/", price="0.025", currency="eur", bonus_quality=90)
    assert (project.price, project.currency, project.bonus_quality) == (Decimal("0.025"), "EUR", 0.9)


def test_answers_and_an_open_page_survive_renaming_reordering_and_retiring():
    manager = Manager(project := make_project(items=2, overlap=1))
    worker, options = join(project), schema_of(project).parse(PUG)
    work(worker, project, limit=1)
    open_card = hand(worker, project).cards[0]
    assert "Another option" in manager.act("Pug", name="husky")
    manager.act("Pug", name="Mops", place=99)
    manager.act("Beagle", "up/")
    manager.post(f"setup/questions/{schema_of(project).main.pk}/", options="Akita\nHUSKY")
    assert manager.names() == ["Beagle", "Husky", "Mops", "Akita"]
    manager.post(f"setup/questions/{schema_of(project).main.pk}/sort/")
    assert manager.names() == ["Akita", "Beagle", "Husky", "Mops"]
    assert "Retire the option instead" in manager.act("Akita", "delete/")
    manager.act("Mops", "retire/")
    manager.post(f"setup/questions/{schema_of(project).features[0].pk}/rename/", name="coat")
    manager.post("setup/questions/", name="age", options="Young\nOld")
    answers.submit(
        user=worker, project_id=project.pk, key=open_card.key, choice=answers.Choice(options=options)
    )
    refit(project)
    assert [(row["breed"], row["coat"]) for row in results(project).values()] == [("Mops", "Short")] * 2


def test_an_answer_is_no_vote_against_a_later_label():
    manager = Manager(project := make_project(SCENES, items=1, overlap=3, method="vote"))
    for _ in range(2):
        work(join(project), project, {"tags": ["sky"]})
    manager.post(f"setup/questions/{schema_of(project).main.pk}/", options="plane")
    work(join(project), project, {"tags": ["sky", "plane"]})
    refit(project)
    assert results(project) == {"item-0": {"tags": ["sky", "plane"]}}


def test_deleting_options_ends_once_a_worker_has_an_item_open():
    manager = Manager(project := make_project())
    manager.post(f"setup/questions/{schema_of(project).features[0].pk}/delete/")
    manager.act("Small", "delete/")
    assert "at least one option" in manager.act("Large", "retire/")
    hand(join(project), project)
    assert "has begun" in manager.act("Pug", "delete/")
    assert {option.name for option in schema_of(project).options.values()} == {
        "Pug",
        "Husky",
        "Beagle",
        "Large",
    }


def test_workers_are_never_tested_on_an_option_that_they_cannot_choose():
    manager = Manager(project := make_project())
    make_gold(project)
    assert "1 gold item" in manager.act("Pug", "retire/")
    assert not manager.option("Pug").retired
    manager.act("Pug", "retire/", release_gold=1)
    assert (manager.option("Pug").retired, project.truths.get().use, project.queue.has_gold) == (
        True,
        "decision",
        False,
    )
    manager.act("Pug", "restore/")
    assert not manager.option("Pug").retired


def test_an_example_picture_is_stored_and_removed(django_capture_on_commit_callbacks):
    manager = Manager(make_project())
    assert "not a picture" in manager.act("Pug", name="Pug", example=SimpleUploadedFile("a.png", b"<svg/>"))
    manager.act("Pug", name="Pug", description="Flat face", example=SimpleUploadedFile("a.png", png()))
    pug = manager.option("Pug")
    assert f"options/{pug.pk}/example/" in manager.get(f"setup/options/{pug.pk}/").text
    assert default_storage.exists(pug.example)
    with django_capture_on_commit_callbacks(execute=True):
        manager.act("Pug", name="Pug", no_example="on")
    assert not default_storage.exists(pug.example)


def test_hints_reach_the_fit():
    manager = Manager(project := make_project())
    path, husky = f"setup/questions/{schema_of(project).features[1].pk}/hints/", manager.option("Husky").pk
    for value in ["Small", "Large", "Long"]:  # the last belongs to another feature
        manager.post(path, **{f"usual-{husky}": manager.option(value).pk})
    assert coding.knowledge(project, schema_of(project), []).hints == {"size": {"Husky": "Large"}}
    manager.post(path, **{f"usual-{husky}": ""})
    assert coding.knowledge(project, schema_of(project), []).hints == {}


def test_people_are_added_changed_and_removed():
    manager = Manager(project := make_project(items=1, overlap=1))
    ada, bo = make_user(name="ada"), make_user(name="bo")
    assert "nobody" in manager.post("people/add/", username="ada nobody", role="worker")
    assert project.members.count() == 1
    manager.post("people/add/", username="ADA, bo", role="worker")
    assert hand(ada, project).cards
    manager.post(f"people/{ada.memberships.get().pk}/remove/")
    assert hand(bo, project).cards
    manager.post(f"people/{bo.memberships.get().pk}/role/", role="reviewer")
    manager.post(f"people/{bo.memberships.get().pk}/role/", role="emperor")
    assert bo.memberships.get().role == "reviewer"
    assert "cannot be removed" in manager.post(f"people/{project.owner.memberships.get().pk}/remove/")
    join(make_project(), name="elsewhere")
    log = manager.get("setup/log/").text
    assert "Member removed: ada" in log
    assert "elsewhere" not in log


def test_a_prolific_link_needs_its_codes_and_can_be_revoked():
    manager = Manager(project := make_project())
    form = {"kind": "prolific", "max_uses": 10, "days": 3, "quota": 20}
    assert "completion code from Prolific" in manager.post("people/links/", **form)
    manager.post("people/links/", completion_code="C1AB", **form)
    link = project.join_links.get()
    assert f"/join/{link.code}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}" in manager.get("people/").text
    manager.post(f"people/links/{link.pk}/revoke/")
    assert link.code not in manager.get("people/").text
    assert project.join_links.get().revoked


def test_a_clone_outlives_its_deleted_source():
    manager = Manager(project := make_project(overlap=2))
    intake.add_items(project=project, items=[store_image(project, "a.png", png())])
    manager.act("Pug", name="Pug", example=SimpleUploadedFile("a.png", png()))
    manager.act("Beagle", "retire/")
    size = schema_of(project).features[1]
    set_hints(project=project, feature=size, usual={manager.option("Husky").pk: manager.option("Large").pk})
    make_gold(project)
    guest = join(project, is_guest=True)
    work(guest, project)
    hand(join(project), project)
    refit(project)
    manager.post("setup/clone/", name="Bare")
    manager.post("setup/clone/", name="Twin", with_items="on")
    assert "being copied" in manager.post("setup/delete/", confirm="Dogs")
    tasks.copy_items(Cloning.objects.get().pk)
    assert "does not match" in manager.post("setup/delete/", confirm="Cats")
    manager.post("setup/delete/", confirm="dogs")
    assert manager.get("setup/").status_code == 404
    for job in Deletion.objects.all():
        tasks.purge_project(job.pk)

    assert set(Deletion.objects.values_list("status", flat=True)) == {"done"}
    assert not any(rows.exists() for rows in rows_of(project.pk).values())
    assert not any(default_storage.exists(f"{folder}/{project.pk}") for folder in ("projects", "fits"))
    assert not User.objects.filter(pk=guest.pk).exists()
    assert LogEntry.objects.filter(action="project deleted", project_id=project.pk).exists()
    bare, twin = Project.objects.order_by("name")
    assert (bare.items.count(), twin.items.count(), twin.answers.count(), twin.members.count()) == (
        0,
        4,
        0,
        1,
    )
    assert (twin.status, twin.max_answers, Manager(twin).option("Beagle").retired) == ("draft", 2, True)
    picture, knowledge = twin.items.get(ref="a.png"), coding.knowledge(twin, schema_of(twin), [])
    assert all(
        map(default_storage.exists, [picture.picture, picture.original, Manager(twin).option("Pug").example])
    )
    assert schema_of(twin).values(twin.truths.get().options) == PUG
    assert knowledge.hints == {"size": {"Husky": "Large"}}


def test_pages_cost_the_same_with_many_options_and_people():
    def measure(size):
        project = make_project(
            [QuestionSpec("tags", "labels", [f"tag {n}" for n in range(size)])], live=False
        )
        people = User.objects.bulk_create(User(username=f"u{size}-{n}") for n in range(size))
        Member.objects.bulk_create(Member(project=project, user=user, name=user.username) for user in people)
        LogEntry.objects.bulk_create(
            LogEntry(project_id=project.pk, actor=user, person=user) for user in people
        )
        manager, main, counts = Manager(project, make_user("admin")), schema_of(project).main.pk, []
        pages = [
            "setup/",
            "setup/questions/",
            f"setup/questions/{main}/",
            "setup/log/",
            "people/",
            "publish/",
        ]
        for path in [project.get_absolute_url() + page for page in pages] + ["/site/users/", "/site/log/"]:
            with CaptureQueriesContext(connection) as queries:
                assert 1000 < len(manager.client.get(path).content) < 100_000, path
            counts.append(len(queries))
        return counts

    assert measure(2) == measure(1450)


def test_a_currency_is_three_capital_letters_however_it_is_set():
    assert make_project(currency=" eur").currency == "EUR"
    with pytest.raises(Refused, match="three-letter"):
        make_project(currency="=1")
