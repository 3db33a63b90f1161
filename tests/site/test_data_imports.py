import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from crowdsite.common.errors import Conflict
from crowdsite.labeling import intake
from crowdsite.labeling.truths import NewTruth, set_truths
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import uploads
from crowdsite.transfer.importing import item_pictures
from crowdsite.transfer.models import Import
from tests.support.making import HUSKY, PUG, SCENES, make_project, make_user, refit, results
from tests.support.uploading import causes, counts, fetch, picture, queue, run_import, work_on

pytestmark = pytest.mark.django_db

MTURK = (
    "HITId,WorkerId,AssignmentStatus,Input.image_url,Answer.breed,Answer.hair\n"
    "h1,W1,Approved,https://pictures.example/1.jpg,Pug,Short\n"
    "h1,W2,Rejected,https://pictures.example/1.jpg,Husky,Long\n"
    "h2,W1,Submitted,https://pictures.example/2.jpg,Husky,Long\n"
)


class PowerCut(BaseException):
    pass


def stored(project):
    project.refresh_from_db()
    return {(a.item.ref, a.member.name): schema_of(project).values(a.options) for a in project.answers.all()}


def test_a_table_keeps_its_columns_and_lists_each_bad_row():
    project = make_project(items=0)
    table = (
        "ref;text;image_url;source\n"
        "a;One;;web\n"
        "b;;https://pictures.example/b.jpg;\n"
        "c;;javascript:alert(1);x\n"
        "d;;file:///etc/hostname;x\n"
        "e;;;x\n"
        "a;Other;;x\n"
        "f;One;;x\n"
        f"g;{'long' * 30_000};;x\n"
    )
    job = run_import(project, "items", {"items.csv": table})
    assert (counts(job), job.copies, sorted(causes(job))) == ((3, 0, 5), 1, [4, 5, 6, 7, 8, 9])
    assert project.items.get(ref="a").extra == {"source": "web"}
    assert "workers can see the addresses" in job.notes[0]
    assert counts(run_import(project, "items", {"items.csv": table})) == (0, 3, 5)


def test_texts_without_ids_are_not_added_twice():
    project = make_project(items=0)
    run_import(project, "items", {"a.csv": "text\nOne\nTwo\n"})
    assert counts(run_import(project, "items", {"b.csv": "text\nThree\nTwo\n"})) == (1, 1, 0)
    run_import(project, "answers", {"c.csv": "item,worker,label\nTwo,ann,Pug\n"})
    assert project.answers.get().item.text == "Two"


def test_every_one_of_many_bad_rows_is_listed():
    table = "ref,text\nfine,Text\n" + "".join(f"r{n},\n" for n in range(1500))
    job = run_import(make_project(items=0), "items", {"a.csv": table})
    assert (job.added, job.problems.count()) == (1, 1500)


def test_an_unclear_table_waits_while_the_pictures_beside_it_import():
    project = make_project(items=0)
    files = {"a.csv": "title,review\nA,Good\n", "1.png": picture(), "b.csv": "x,y\n1,2\n"}
    job = run_import(project, "items", files, "asking")
    assert (job.added, job.question["choice"], job.question["preview"]) == (1, "text", [["A", "Good"]])
    uploads.answer_question(job=job, choices={"text": "review", "ref": "title"})
    assert work_on(job, "asking").question["file"] == "b.csv"
    uploads.answer_question(job=job, choices={}, skip_file=True)
    assert (work_on(job).added, project.items.get(ref="A").text, job.question) == (2, "Good", {})
    with pytest.raises(Conflict):
        uploads.answer_question(job=job, choices={})


def test_one_workers_repeats_count_once():
    rows = "item,worker,label\n" + "x,ann,pug\n" * 3 + "x,bob,husky\nx,cy,husky\n"
    job = run_import(None, "answers", {"dogs.csv": rows}, by=make_user("requester"))
    assert any("2 repeats" in note for note in job.notes)
    refit(job.project)
    assert (job.project.name, results(job.project)) == ("dogs", {"x": {"label": "husky"}})


def test_a_tools_export_makes_a_project_once_its_columns_are_named():
    owner = make_user("requester", name="W1")
    job = run_import(None, "answers", {"batch.csv": MTURK}, "asking", by=owner)
    assert (job.project, job.question["candidates"]["label"]) == (None, ["breed", "hair"])
    uploads.answer_question(job=job, choices={"label": "breed", "features": ["hair"]})
    project = work_on(job).project
    assert stored(project) == {
        ("https://pictures.example/1.jpg", "W1"): {"breed": "Pug", "hair": "Short"},
        ("https://pictures.example/2.jpg", "W1"): {"breed": "Husky", "hair": "Long"},
    }
    assert "Dropped 1 rejected answer." in job.notes
    assert project.members.get(name="W1").user is None
    assert all(item.image_url == item.ref for item in project.items.all())
    run_import(project, "items", {"1.jpg": picture()})
    assert project.items.exclude(picture="").get().answered == 1


def test_a_projects_own_questions_pick_the_columns():
    project = make_project(items=0)
    assert counts(run_import(project, "answers", {"batch.csv": MTURK})) == (2, 0, 0)
    assert {"breed": "Pug", "hair": "Short"} in stored(project).values()
    assert set(project.items.values_list("outcome", flat=True)) == {"absent"}


def test_a_feature_column_is_suggested_and_can_be_declined():
    project = make_project()
    job = run_import(project, "answers", {"a.csv": "item,who,label,Hair\nitem-0,ann,Pug,Long\n"}, "asking")
    assert job.question["suggested"]["features"] == ["Hair"]
    uploads.answer_question(job=job, choices={"worker": "who", "features": []})
    work_on(job)
    assert stored(project) == {("item-0", "ann"): {"breed": "Pug"}}


def test_unknown_labels_are_left_out_until_the_import_may_add_them():
    project = make_project()
    rows = "item,worker,label,feature:ears\nitem-0,ann,pug,\nitem-1,ann,Poodle,Up\n"
    job = run_import(project, "answers", {"a.csv": rows})
    assert (counts(job), causes(job)) == ((1, 0, 1), {3: "'Poodle' is not an option of 'breed'."})
    assert counts(run_import(project, "answers", {"a.csv": rows}, add_labels=True)) == (1, 1, 0)
    assert stored(project)["item-1", "ann"] == {"breed": "Poodle", "ears": "Up"}


def test_a_different_second_answer_is_reported_and_the_first_stays():
    project = make_project()
    run_import(project, "answers", {"a.csv": "item,worker,label\nitem-0,ann,Pug\n"})
    job = run_import(project, "answers", {"a.csv": "item,worker,label\nitem-0,ann,Husky\n"})
    assert (counts(job), stored(project)) == ((0, 0, 1), {("item-0", "ann"): {"breed": "Pug"}})


def test_offers_times_and_none_apply_are_stored():
    project = make_project(SCENES)
    rows = "item,worker,labels,offered,time\nitem-0,ann,sky,sky|sun,2024-03-01T10:00+01:00\nitem-1,ann,,,\n"
    run_import(project, "answers", {"a.csv": rows})
    first, second = project.answers.order_by("pk")
    assert schema_of(project).values(first.offer.options) == {"tags": ["sky", "sun"]}
    assert first.created_at == datetime(2024, 3, 1, 9, tzinfo=UTC)
    assert (second.options, len(second.offer.options)) == ([], 4)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"item,worker,label\n", "no answers"),
        (b'[{"item": ' + b"[" * 100_000, "nested"),
        (picture(), "text"),
    ],
    ids=["empty", "header", "nested", "picture"],
)
def test_a_useless_file_makes_no_project_and_is_not_kept(content, words):
    job = run_import(None, "answers", {"a.csv": content}, "failed", by=make_user("requester"))
    assert words in job.error
    assert (job.project, job.uploads.count()) == (None, 0)


def cut_power_at(monkeypatch, module, name, call):
    original, calls = getattr(module, name), []

    def dying(**arguments):
        result = original(**arguments)
        calls.append(name)
        if len(calls) == call:
            raise PowerCut
        return result

    monkeypatch.setattr(module, name, dying)


def restart(job):
    with pytest.raises(PowerCut):
        work_on(job)
    Import.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=1))
    Import.recover()
    job.refresh_from_db()
    assert job.added > 0
    return work_on(job)


def test_answers_carry_on_after_a_crash_and_count_once(monkeypatch):
    rows = "item,worker,label\n,ann,Pug\n" + "".join(f"i{n // 5},w{n % 5},Pug\n" for n in range(4500))
    job = queue(None, "answers", {"a.csv": rows}, by=make_user("requester"))
    cut_power_at(monkeypatch, intake, "add_answers", 2)
    restart(job)
    assert (counts(job), job.problems.count(), job.project.answers.count()) == ((4500, 0, 1), 1, 4500)
    assert job.author.owned_projects.count() == 1
    assert set(job.project.items.values_list("answered", flat=True)) == {5}


def test_pictures_carry_on_after_a_crash(monkeypatch):
    monkeypatch.setattr(item_pictures, "SAVE_EVERY", 0)
    files = {"empty.png": b""} | {f"{n}.png": picture((n, 0, 0)) for n in range(4)}
    job = queue(make_project(items=0), "items", files)
    cut_power_at(monkeypatch, item_pictures, "add_items", 4)
    assert counts(restart(job)) == (4, 0, 1)
    assert all(default_storage.exists(item.picture) for item in job.project.items.all())


def test_stopped_and_abandoned_imports_lose_their_files(django_capture_on_commit_callbacks):
    project = make_project()
    stopped = queue(project, "answers", {"a.csv": MTURK})
    abandoned = run_import(project, "answers", {"a.csv": MTURK}, "asking", confirm=True)
    names = [job.uploads.get().stored for job in (stopped, abandoned)]
    Import.objects.filter(pk=abandoned.pk).update(heartbeat_at=timezone.now() - timedelta(days=8))
    with django_capture_on_commit_callbacks(execute=True):
        uploads.stop(stopped)
        Import.recover()
    assert [work_on(job, "failed").question for job in (stopped, abandoned)] == [{}, {}]
    assert not any(map(default_storage.exists, names))
    assert not project.answers.exists()


def test_gold_comes_with_explanations_and_spares_a_reviewers_decision():
    project = make_project(items=4)
    schema = schema_of(project)
    decided = NewTruth(project.items.get(ref="item-3").pk, schema.parse(HUSKY))
    set_truths(project=project, truths=[decided], use="decision", reviewed=True, by=project.owner)
    rows = (
        "item,breed,hair,size,explanation\n"
        "item-0,pug,Short,Small,A flat face\n"
        "item-1,Wolf,,,\n"
        "nothing,Pug,,,\n"
        "item-3,Pug,,,\n"
    )
    job = run_import(project, "gold", {"gold.csv": rows}, training=True)
    assert (counts(job), sorted(causes(job))) == ((1, 0, 3), [3, 4, 5])
    truth = project.truths.get(use="training")
    assert (schema.values(truth.options), truth.explanation, truth.item.outcome) == (
        PUG,
        "A flat face",
        "known",
    )
    assert counts(run_import(project, "gold", {"gold.csv": rows}, training=True)) == (0, 1, 3)


def test_gold_with_other_column_names_asks():
    project = make_project(SCENES)
    job = run_import(
        project, "gold", {"g.json": json.dumps([{"item": "item-0", "right": "sky|sun"}])}, "asking"
    )
    uploads.answer_question(job=job, choices={"label": "right"})
    work_on(job)
    assert schema_of(project).values(project.truths.get(use="gold").options) == {"tags": ["sky", "sun"]}


@pytest.mark.parametrize(("format", "training"), [("csv", False), ("xlsx", True)])
def test_downloaded_gold_keeps_its_uses_when_it_is_imported_again(format, training):
    project, other = make_project(), make_project()
    run_import(project, "gold", {"g.csv": "item,label\nitem-0,Pug\n"})
    run_import(project, "gold", {"g.csv": "item,label,explanation\nitem-1,Husky,=Ears\n"}, training=True)
    job = run_import(other, "gold", {f"g.{format}": fetch(project, f"gold.{format}")}, training=training)
    assert fetch(other, "gold.csv") == fetch(project, "gold.csv")
    assert ["use column" in note for note in job.notes] == [True]


def test_a_file_name_finds_the_item_that_shows_it_and_not_one_with_that_id():
    project = make_project(items=0, live=False)
    table = "id,image_url\n1,https://pictures.example/7.jpg\n2,https://pictures.example/1.jpg\n"
    run_import(project, "items", {"items.csv": table})
    run_import(project, "gold", {"gold.csv": "item,label\n1.jpg,Pug\n"})
    run_import(project, "answers", {"answers.csv": "item,worker,label\n7.jpg,w,Pug\n"})
    assert (project.truths.get().item.ref, project.answers.get().item.ref) == ("2", "1")


def test_addresses_that_differ_in_their_query_are_different_pictures():
    project = make_project(items=0, live=False)
    run_import(project, "items", {"items.csv": "image_url\nhttps://pictures.example/open?id=A\n"})
    run_import(project, "answers", {"a.csv": "item,worker,label\nhttps://pictures.example/open?id=B,w,Pug\n"})
    assert project.answers.get().item.ref.endswith("id=B")


def test_texts_join_the_answers_that_named_them_first():
    project = make_project(items=0, live=False)
    run_import(project, "answers", {"answers.csv": "item,worker,label\nA small dog,w,Pug\n"})
    for expected in ((1, 0, 0), (0, 1, 0)):
        assert counts(run_import(project, "items", {"items.csv": "text\nA small dog\n"})) == expected
    assert list(project.items.values_list("text", "answered")) == [("A small dog", 1)]


def test_one_overlong_label_costs_only_its_row():
    table = f"item,worker,label\na,w,Pug\nb,w,{'x' * 501}\n"
    job = run_import(None, "answers", {"answers.csv": table}, by=make_user("requester"))
    assert counts(job) == (1, 0, 1)
    assert "longer than 500" in causes(job)[3]


def test_a_row_that_answers_no_question_is_left_out():
    table = "item,worker,label,feature:tail\nitem-0,w,,Curly\n"
    job = run_import(make_project(), "answers", {"answers.csv": table})
    assert counts(job) == (0, 0, 1)


def test_gold_waits_for_confirmation_when_asked_to():
    project = make_project()
    job = run_import(project, "gold", {"gold.csv": "item,label\nitem-0,Pug\n"}, "asking", confirm=True)
    assert not project.truths.exists()
    uploads.answer_question(job=job, skip_file=False, choices={"item": "item", "label": "label"})
    assert counts(work_on(job)) == (1, 0, 0)
