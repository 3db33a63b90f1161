import io
import json
import zipfile
from decimal import Decimal

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image

from aggregation.text import clean, fold
from crowdsite.accounts.models import User
from crowdsite.consensus import audits, reviewing
from crowdsite.labeling import intake, steering, workers
from crowdsite.labeling.progress import progress_of
from crowdsite.projects.models import Hint, Option
from crowdsite.projects.questions import QuestionSpec, add_options, editing
from crowdsite.projects.schema import schema_of
from crowdsite.transfer import archive_format, payouts
from crowdsite.transfer.exporting import paging
from tests.support.making import (
    DOGS,
    HUSKY,
    PUG,
    SCENES,
    import_answers,
    join,
    make_project,
    make_user,
    refit,
    results,
    work,
)
from tests.support.uploading import causes, client_of, counts, fetch, fetch_rows, picture, run_import, zipped

pytestmark = pytest.mark.django_db

TEXT = st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.sampled_from(",\"|\n\\'="), max_size=6
)
NAME = (st.sampled_from(["-1", "=x", "01", "NA", "a|b", "'=y", "[]", "a,\nb"]) | TEXT).map(clean).filter(bool)


def answers_of(project):
    project.refresh_from_db()
    schema = schema_of(project)

    def names(ids):
        return {(schema.options[pk].question.position, schema.options[pk].name) for pk in ids}

    return {
        (a.item.ref, a.member.name): (
            names(a.options),
            names(a.offer.options if a.offer else schema.options),
            a.created_at,
        )
        for a in project.answers.counted()
    }


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(NAME, min_size=2, max_size=4, unique_by=fold), st.booleans(), st.data())
def test_answers_import_again_unchanged(format, names, is_set, data):
    if is_set:
        questions = [QuestionSpec("q", "labels", names)]
        values = st.fixed_dictionaries({"q": st.lists(st.sampled_from(names))})
    else:
        questions = [QuestionSpec("q", "category", names), QuestionSpec("f", "feature", names)]
        values = st.fixed_dictionaries({"q": st.sampled_from(names)}, optional={"f": st.sampled_from(names)})
    project, other = make_project(questions, items=0), make_project(questions, items=0)
    intake.add_items(project=project, items=[intake.NewItem(name, "Text") for name in names])
    import_answers(project, [(item, worker, data.draw(values)) for item in names for worker in names[:2]])
    file = {f"answers.{format}": fetch(project, f"answers.{format}")}
    run_import(other, "answers", file)
    assert answers_of(other) == answers_of(project)
    assert counts(run_import(project, "answers", file)) == (0, 2 * len(names), 0)


def test_answers_are_exactly_those_that_count():
    project = make_project(items=3, overlap=5)
    run_import(project, "gold", {"g.csv": "item,label\nitem-0,Pug\n"}, training=True)
    robot, cheat = join(project, is_simulated=True), join(project)
    work(robot, project), work(cheat, project)
    workers.set_excluded(member=project.members.get(user=cheat), excluded=True, by=project.owner)
    rows = fetch_rows(project, "answers.csv")
    assert len(rows) == progress_of(project).answers == 2 < project.answers.count()
    assert list(rows[0])[:5] == ["item", "worker", "label", "feature:hair", "feature:size"]
    assert {(row["worker"], row["simulated"], row["extra"]) for row in rows} == {
        (robot.username, "True", "False")
    }
    refit(project)
    assert [row["simulated"] for row in fetch_rows(project, "results.csv")] == ["False", "True", "True"]
    assert [row["excluded"] for row in fetch_rows(project, "workers.csv")] == ["False", "True"]
    assert "task" in fetch_rows(project, "answers.csv", crowd_kit=1)[0]


def test_a_label_added_later_was_not_offered_before():
    project = make_project(SCENES, items=1, overlap=5)
    work(join(project), project, {"tags": ["sky"]})
    assert "offered" not in fetch_rows(project, "answers.csv")[0]
    add_options(project=project, question=schema_of(project).main, names=["plane"])
    work(join(project), project, {"tags": ["plane"]})
    offered = [row["offered"] for row in fetch_rows(project, "answers.csv")]
    assert offered == ["sky|sun|tree|water", "plane|sky|sun|tree|water"]
    job = run_import(None, "answers", {"a.csv": fetch(project, "answers.csv")}, by=project.owner)
    assert answers_of(job.project) == answers_of(project)


@pytest.fixture
def judged():
    project = make_project(items=0)
    run_import(project, "items", {"i.csv": "ref,text,label,note\na,=1+1,mine,@x\nb,Two,,\nc,Three,,\n"})
    rows = [(ref, name, values) for name in ("ann", "bob") for ref, values in (("a", PUG), ("b", HUSKY))]
    import_answers(project, [*rows, ("c", "ann", PUG), ("c", "bob", HUSKY)])
    steering.change_settings(project=project, method="vote")
    refit(project)
    return project


def test_results_carry_features_marks_soft_labels_and_the_items_columns(judged):
    a, _, c = map(json.loads, fetch(judged, "results.jsonl", soft=1).splitlines())
    assert list(a)[:5] == ["item", "label", "confidence", "feature:hair", "confidence:hair"]
    assert (a["label"], a["feature:hair"], a["extra:label"], a["text"]) == ("Pug", "Short", "mine", "=1+1")
    assert a["p:Pug"] + a["p:Husky"] + a["p:Beagle"] == pytest.approx(1, abs=0.01)
    assert a["p:hair:Short"] > a["p:hair:Long"]
    assert (a["tied"], c["tied"]) == (False, True)


def test_no_cell_runs_as_a_formula(judged):
    row = fetch_rows(judged, "results.csv")[0]
    assert (row["text"], row["note"]) == ("'=1+1", "'@x")
    sheet = openpyxl.load_workbook(io.BytesIO(fetch(judged, "results.xlsx"))).active
    assert [cell.data_type for row in sheet for cell in row if cell.value == "=1+1"] == ["s"]


def test_filters_narrow_downloads(judged):
    def column(file, name, **params):
        return [row[name] for row in fetch_rows(judged, file, **params)]

    assert column("results.csv", "item", tied=0, label="husky") == ["b"]
    assert column("answers.csv", "item", tied=1) == ["c", "c"]
    assert column("answers.csv", "text", worker="bob", item="b", item_columns=1) == ["Two"]
    assert column("answers.csv", "item", since="2999-01-01") == []
    assert column("workers.csv", "worker", min_quality=0.01) == ["ann", "bob"]
    assert column("workers.csv", "worker", max_quality=0.01) == []
    for query in ("results.csv?label=Cat", "answers.csv?since=soon", "workers.csv?min_quality=nan"):
        assert client_of(judged.owner).get(f"/api/v1/projects/{judged.pk}/{query}").status_code == 400


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
def test_an_empty_project_gives_empty_tables(format):
    project = make_project(items=0)
    files = [fetch(project, f"{name}.{format}") for name in ("results", "answers", "workers", "gold")]
    assert all(files) == (format != "jsonl")


def test_a_download_is_read_page_by_page_and_outlasts_new_runs(judged, monkeypatch):
    monkeypatch.setattr(paging, "CHUNK", 1)
    monkeypatch.setattr("aggregation.writing.BATCH_ROWS", 1)
    chunks = client_of(judged.owner).get(f"/api/v1/projects/{judged.pk}/results.csv").streaming_content
    with CaptureQueriesContext(connection) as queries:
        start = next(chunks) + next(chunks)
    assert len(queries) <= 3
    for name in ("cy", "di", "ed"):
        import_answers(judged, [(ref, name, HUSKY) for ref in "abc"])
        refit(judged)
    assert [line[:2] for line in (start + b"".join(chunks)).splitlines()[1:]] == [b"a,", b"b,", b"c,"]


def test_a_text_too_long_for_a_sheet_is_refused_before_the_download_starts(judged):
    judged.items.update(text="x" * 40_000)
    response = client_of(judged.owner).get(f"/projects/{judged.pk}/data/results.xlsx", follow=True)
    assert b"Choose another format" in response.content


def test_the_image_folder_pairs_each_picture_with_its_result():
    project = make_project(items=1)
    run_import(
        project, "items", {"test/a.png": picture("red"), "b.png": picture("blue"), "c.png": picture("tan")}
    )
    import_answers(project, [("test/a.png", "ann", PUG), ("b.png", "ann", HUSKY), ("item-0", "ann", PUG)])
    refit(project)
    folder = zipfile.ZipFile(io.BytesIO(fetch(project, "images.zip")))
    rows = [json.loads(line) for line in folder.read("metadata.jsonl").splitlines()]
    found = {row["label"]: Image.open(folder.open(row["file_name"])).getpixel((0, 0)) for row in rows}
    assert found == {"Pug": (255, 0, 0), "Husky": (0, 0, 255)}
    assert folder.namelist() == ["images/000001.png", "images/000002.png", "metadata.jsonl"]


def busy_project(questions, values):
    project = make_project(questions, items=4, overlap=5, price=Decimal("0.05"), instructions="Look closely.")
    run_import(project, "items", {"a.png": picture(), "t.csv": "ref,text,source\nt,Hello,web\n"})
    schema = schema_of(project)
    first = schema.options_of(schema.main)[0]
    run_import(project, "gold", {"g.csv": f"item,label,explanation\nitem-0,{first},Why\n"}, training=True)
    for user in (join(project, name="ann"), join(project, name="bob")):
        work(user, project, values)
    workers.set_excluded(member=project.members.get(name="bob"), excluded=True, by=project.owner)
    steering.set_withdrawn(item=project.items.get(ref="item-1"), withdrawn=True, by=project.owner)
    payouts.record_payout(project=project, by=project.owner)
    with editing(project):
        Option.objects.filter(pk=schema.options_of(schema.main)[-1].pk).update(
            retired=True, description="Rare"
        )
        for feature in schema.features:
            Hint.objects.create(category=first, value=schema.options_of(feature)[0])
    return project


@pytest.mark.parametrize(("questions", "values"), [(DOGS, PUG), (SCENES, {"tags": ["sky", "water"]})])
def test_a_whole_project_moves_without_its_accounts(questions, values):
    project, owner = busy_project(questions, values), make_user("requester")
    users = User.objects.count()
    job = run_import(None, "answers", {"p.zip": fetch(project, "archive.zip")}, by=owner)
    copy = job.project
    assert (job.kind, causes(job), copy.status, copy.instructions) == (
        "archive",
        {},
        "draft",
        "Look closely.",
    )
    assert (User.objects.count(), copy.members.exclude(user=None).get().user) == (users, owner)
    for file in ("answers.csv", "gold.csv"):
        assert fetch(copy, file) == fetch(project, file)
    fields = ("ref", "text", "extra", "withdrawn", "answered", "outcome")
    assert list(copy.items.order_by("pk").values(*fields)) == list(
        project.items.order_by("pk").values(*fields)
    )
    assert copy.items.get(ref="a.png").picture.startswith(f"projects/{copy.pk}/")
    assert (copy.answers.count(), progress_of(copy).answers) == (12, 5)
    assert (copy.payouts.get().lines.count(), payouts.due(copy)) == (2, [])
    assert Option.objects.get(question__project=copy, retired=True).description == "Rare"
    assert Hint.objects.filter(category__question__project=copy).count() == len(questions) - 1
    refit(project), refit(copy)
    assert results(copy) == results(project)


def test_simulated_workers_stay_marked_in_an_archive():
    project = make_project(items=1)
    work(join(project, name="robot", is_simulated=True), project)
    job = run_import(None, "answers", {"p.zip": fetch(project, "archive.zip")}, by=project.owner)
    assert job.project.answers.get().member.name == "robot (simulated)"


def test_a_changed_archive_is_checked_like_any_upload():
    project = busy_project(DOGS, PUG)
    archive = zipfile.ZipFile(io.BytesIO(fetch(project, "archive.zip")))
    files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files[archive_format.MANIFEST])

    def restore(changes, expect="done"):
        return run_import(None, "answers", {"p.zip": zipped(files | changes)}, expect, by=project.owner)

    item = {"ref": "x", "text": "", "image_url": "", "extra": {}, "withdrawn": False, "file": ""}
    rows = [item | {"image_url": "javascript:x"}, item | {"text": None}, [], item | {"file": "../secret-key"}]
    job = restore({"items.jsonl": files["items.jsonl"] + "\n".join(map(json.dumps, rows)).encode() + b"\n{"})
    assert (job.left_out, job.project.items.get(ref="x").original, job.added) == (4, "", 12)
    for change, words in [({"version": 99}, "later version"), ({"questions": 3}, "damaged")]:
        job = restore({archive_format.MANIFEST: json.dumps(manifest | change)}, "failed")
        assert (words in job.error, job.project) == (True, None)


def test_an_archive_keeps_an_audits_verdict_on_an_item_that_was_decided_meanwhile():
    project = make_project(items=1)
    work(join(project), project)
    refit(project)
    audits.draw(project=project, by=project.owner)
    check, options = audits.next_check(project), schema_of(project).parse(HUSKY)
    reviewing.decide(item=check.item, options=options, by=project.owner)
    refit(project)
    audits.judge(check=check, options=options, by=project.owner)
    job = run_import(None, "answers", {"p.zip": fetch(project, "archive.zip")}, by=project.owner)
    assert (causes(job), job.project.audit_checks.get().predicted) == ({}, None)
