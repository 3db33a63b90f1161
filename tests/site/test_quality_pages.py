import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from aggregation import methods_for
from crowdsite.consensus import audits, history
from crowdsite.consensus.models import Run
from crowdsite.labeling import steering, truths, workers
from crowdsite.labeling.models import Skip
from crowdsite.projects.questions import QuestionSpec
from crowdsite.projects.schema import schema_of
from tests.support.crowds import dogs_with_a_wrong_majority, scenes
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
    work,
)

pytestmark = pytest.mark.django_db

SITE = ["/site/", "/site/workers/", "/site/runs/"]


def pages_of(project):
    item, member = project.items.earliest("pk"), project.members.latest("answered", "pk")
    label = schema_of(project).main.options.first().name
    paths = ["", "runs/", "results/", "results/?view=table&order=doubtful", f"items/{item.pk}/", "labels/"]
    paths += ["workers/", f"workers/?sort=quality&label={label}", f"workers/{member.pk}/"]
    return [project.get_absolute_url() + path for path in paths]


@pytest.fixture
def admin(client):
    client.force_login(make_user("admin"))
    return client


@pytest.fixture
def read(admin):
    """The words of a page."""

    def words(project, path=""):
        response = admin.get(path if path.startswith("/") else project.get_absolute_url() + path)
        assert response.status_code == 200
        return " ".join(unescape(strip_tags(response.text.replace("<", " <"))).split())

    return words


def test_pages_are_for_reviewers_and_the_site_is_for_admins(client):
    project = scenes()
    overview, *others = pages_of(project)
    people = [project.owner, join(project, "reviewer"), join(project), make_user("requester")]
    for user, status in zip(people, [200, 200, 403, 404], strict=True):
        client.force_login(user)
        assert {client.get(path).status_code for path in others} == {status}
        assert {client.get(path).status_code for path in SITE} == {403}
        assert client.post(f"{overview}runs/new/").status_code == (302 if status == 200 else status)
    assert client.get(overview).status_code == 404
    client.force_login(people[2])
    assert client.get(overview).url == f"{overview}work/"
    client.logout()
    assert all(client.get(path).url.startswith("/sign-in/") for path in [overview, *others, *SITE])
    assert project.runs.filter(status="queued").count() == 1


def test_items_and_workers_of_another_project_look_missing(client):
    mine, other = make_project(), make_project()
    client.force_login(mine.owner)
    base, member = mine.get_absolute_url(), other.members.get()
    assert client.get(f"{base}items/{other.items.first().pk}/").status_code == 404
    assert client.get(f"{base}workers/{member.pk}/").status_code == 404
    assert client.post(f"{base}workers/{member.pk}/exclude/").status_code == 404


@pytest.mark.parametrize(("questions", "values"), [(DOGS, {"breed": "Pug"}), (SCENES, {"tags": []})])
def test_thin_data_gives_reasons_and_never_nan(read, questions, values):
    project = make_project(questions)

    def check(expected):
        for path in pages_of(project) + SITE:
            assert not re.search(r"\b(nan|inf|None(?! apply| so| in| yet))\b", read(project, path)), path
        assert expected in read(project)

    check("No results yet")
    import_answers(project, [(f"item-{n}", "ann", values) for n in range(3)])
    refit(project)
    check("Undefined No item has two answers")
    import_answers(project, [(f"item-{n}", "bob", values) for n in range(3)])
    refit(project)
    check("Undefined Every answer is the same")
    for member in project.members.all():
        workers.set_excluded(member=member, excluded=True, by=project.owner)
    refit(project)
    check("No results yet")


@pytest.mark.parametrize("make", [dogs_with_a_wrong_majority, scenes])
def test_every_method_has_its_pages(read, make):
    project = make(6)
    for method in methods_for(project.kind):
        steering.change_settings(project=project, method=method)
        refit(project)
        assert "estimated confidence" in read(project, f"items/{project.items.earliest('pk').pk}/"), method
        assert "Labels that get confused" in read(project, "labels/"), method


def test_queries_do_not_grow_with_the_project(admin):
    def counts(project):
        found = []
        for path in pages_of(project) + SITE:
            admin.get(path)  # the questions are cached from here on
            with CaptureQueriesContext(connection) as queries:
                admin.get(path)
            found.append(len(queries))
        return found

    few, large = counts(dogs_with_a_wrong_majority(6)), dogs_with_a_wrong_majority(60)
    import_answers(large, [(f"item-{n % 5}", f"extra-{n}", PUG) for n in range(70)])
    refit(large)
    many = counts(large)
    assert all(after <= before <= 22 for before, after in zip(few, many, strict=True)), (few, many)


def test_a_poll_is_answered_with_nothing_until_something_changes(admin, monkeypatch):
    monkeypatch.setattr("crowdsite.web.quality.live.MINUTE", 10**12)
    project = scenes()
    stamps = {path: admin.get(path).context["stamp"] for path in pages_of(project) + SITE}

    def statuses():
        return {admin.get(path, headers={"Shown": stamp}).status_code for path, stamp in stamps.items()}

    assert statuses() == {204}
    refit(project)
    assert statuses() == {200}


def test_a_draft_names_its_next_step(read):
    assert "Next, add the images or texts" in read(make_project(items=0))
    assert "Next, check it and publish it" in read(make_project(live=False))


def test_the_overview_warns_of_too_few_workers_a_spent_budget_and_a_failed_run(read):
    project = make_project(overlap=3)
    work(join(project), project)
    refit(project)
    assert "too few workers to finish" in read(project)
    steering.change_settings(project=project, budget=3)
    assert "The budget of 3 answers is spent, with 3 items still open" in read(project)
    Run.objects.create(project=project, status="failed", error="The disk is full.")
    assert "The disk is full. The results shown are from the last good run" in read(project)
    for path in ("runs/?failed=1", "/site/", "/site/runs/"):
        assert "The disk is full." in read(project, path)


def test_the_saving_counts_finished_items_only_and_charges_gold_and_excluded_answers(admin):
    project = make_project(items=8, min_answers=2, max_answers=4, target_confidence=0.5)
    work(join(project), project, limit=1)
    answered = project.answers.get().item
    rest = list(project.items.exclude(pk=answered.pk).order_by("pk"))
    rows = [(item.ref, name, HUSKY) for item in rest[:5] for name in ("ann", "bob")]
    import_answers(project, [*rows, (rest[0].ref, "eve", PUG)])
    gold = truths.NewTruth(answered.pk, schema_of(project).parse(PUG))
    truths.set_truths(project=project, truths=[gold], use="gold", reviewed=False, by=None)
    workers.set_excluded(member=project.members.get(name="eve"), excluded=True, by=project.owner)
    refit(project)
    saving = admin.get(project.get_absolute_url()).context["saving"]
    assert saving == history.Saving(items=5, overlap=4, on_items=10, overhead=2)
    assert saving.answers == 8


def test_an_audit_stands_beside_the_estimate_and_corrects_it(read):
    project = dogs_with_a_wrong_majority()
    assert "Measured accuracy Unknown Audit a random sample" in read(project)
    audits.draw(project=project, size=30, by=project.owner)
    for check in project.audit_checks.all():
        audits.judge(check=check, options=schema_of(project).parse(HUSKY), by=project.owner)
    words = read(project)
    assert "Measured accuracy 33% Likely 19% to 51%, by an audit of 30 items" in words
    assert "The model is too hopeful" in words
    assert "audit measured 19% to 51% overall" in read(project, "results/")


def test_a_long_history_is_sampled_from_first_to_last():
    project, other = make_project(), make_project()
    runs = [
        Run(project=p, status="done", published=True, answers=n) for n in range(500) for p in (project, other)
    ]
    Run.objects.bulk_create(runs)
    counts = [count for _, count in history.answers_over_time(Run.current(project))]
    assert (len(counts), counts[0], counts[-1]) == (history.MOST_POINTS, 0, 499)
    assert counts == sorted(set(counts))


def test_results_are_paged_and_the_download_carries_the_filter(admin, read):
    project = dogs_with_a_wrong_majority()
    address = f"{project.get_absolute_url()}results/"
    for order in ("", "doubtful", "sure"):
        pages = [admin.get(address, {"page": n, "order": order}).context["page"] for n in (1, 2)]
        assert len({row.item_id for page in pages for row in page.rows}) == 30
        assert [page.has_next for page in pages] == [True, False]
    assert "item-0 Pug 1/3" in read(project, "results/?differs=1")
    assert "10 results" in read(project, "results/?label=husky")
    link = f"/api/v1/projects/{project.pk}/results.csv?label=Pug&amp;differs=1"
    assert link in admin.get(address, {"label": "Pug", "differs": 1, "page": 1}).text
    refused = admin.get(address, {"label": "Cat", "min_confidence": "x", "page": "9" * 30, "order": "?"})
    assert (refused.status_code, refused.context["error"].field) == (400, "min_confidence")


def test_a_tie_is_marked(read):
    project = make_project(items=1, method="vote")
    import_answers(project, [("item-0", "ann", PUG), ("item-0", "bob", HUSKY)])
    refit(project)
    assert re.search(r"item-0 .* tie", read(project, "results/?tied=1"))
    assert "evenly split" in read(project, f"items/{project.items.get().pk}/")


def test_an_item_shows_why_the_majority_lost_and_what_was_reported(admin, read):
    project = dogs_with_a_wrong_majority()
    item, path = project.items.get(ref="item-0"), f"items/{project.items.get(ref='item-0').pk}/"
    assert "More workers chose Husky (2) than Pug (1). Those who chose Pug have the better" in read(
        project, path
    )
    rows = admin.get(project.get_absolute_url() + path).context["answers"]
    weights = {member.name: weight for _, member, _, weight in rows}
    assert weights["ann"] > weights["dee"] + weights["eve"]

    Skip.objects.create(project=project, item=item, member=project.members.get(name="bob"), reason="broken")
    decision = truths.NewTruth(item.pk, schema_of(project).parse(HUSKY), "See the tail.")
    truths.set_truths(project=project, truths=[decision], use="decision", reviewed=True, by=project.owner)
    refit(project)
    words = read(project, path)
    assert all(text in words for text in ("reported this item as broken", "See the tail.", "set by a person"))
    assert "More workers chose" not in words


def test_workers_sort_with_the_unmeasured_last_and_are_marked(admin, read):
    project = dogs_with_a_wrong_majority()
    join(project, name="robot", is_simulated=True)

    def names(**query):
        rows = admin.get(f"{project.get_absolute_url()}workers/", query).context["rows"]
        return [member.name for member, _ in rows]

    assert set(names(sort="quality")[:2]) == set(names(sort="-quality")[3:5]) == {"dee", "eve"}
    assert names(sort="quality")[-1] == names(sort="-quality")[-1] == names(sort="nonsense")[-1] == "robot"
    assert names(q="AN") == ["ann"]
    assert all(text in read(project, "workers/") for text in ("robot simulated", "ann imported"))
    words = read(project, f"workers/{project.members.get(name='dee').pk}/")
    assert "21 of their latest 30 answers differ" in words


def test_only_managers_pause_and_exclude_and_both_can_be_undone(client):
    project = make_project()
    member = project.members.get(user=join(project))
    table = f"{project.get_absolute_url()}workers/"
    client.force_login(join(project, "reviewer"))
    assert client.post(f"{table}{member.pk}/pause/").status_code == 403
    assert "formaction" not in client.get(table).text
    client.force_login(project.owner)
    assert client.get(f"{table}{member.pk}/pause/").status_code == 405
    assert client.post(f"{table}{member.pk}/erase/").status_code == 404
    for do, undo, standing in [("pause", "resume", "paused"), ("exclude", "restore", "excluded")]:
        listed = client.post(f"{table}{member.pk}/{do}/", {"back": f"?show={standing}"}, follow=True)
        assert [one for one, _ in listed.context["rows"]] == [member]
        assert client.post(f"{table}{member.pk}/{undo}/", {"back": "/else/"}).url == f"{table}{member.pk}/"
        assert not client.get(table, {"show": standing}).context["rows"]


def test_label_tables_keep_an_unused_label_aligned(admin, read):
    words = read(scenes(), "labels/")
    assert all(text in words for text in ("water 0 0", "sky sun 10 2.0×", "Item clusters"))
    project = make_project(items=4)
    import_answers(project, [(f"item-{n}", who, HUSKY if n else PUG) for n in range(4) for who in "abc"])
    refit(project)
    rows = admin.get(f"{project.get_absolute_url()}labels/").context["rows"]
    hair = {row["label"]: [share and round(share) for share in tables[0]] for row, tables in rows}
    assert hair == {"Husky": [0, 1], "Pug": [1, 0], "Beagle": [None, None]}


def test_names_stay_text_in_pages_and_charts(admin):
    odd = '<b id="x">&\'01'
    questions = [QuestionSpec(odd, "category", [odd, "items"]), QuestionSpec("items", "feature", [odd, "b"])]
    project = make_project(questions, name=odd)
    values = [{odd: name, "items": odd} for name in (odd, "items", odd)]
    import_answers(project, [(f"item-{n}", who, values[n]) for n in range(3) for who in ("a", "b", odd)])
    refit(project)
    for path in pages_of(project) + SITE:
        assert '<b id="x"' not in admin.get(path).text, path
    assert "data-tip" in admin.get(f"{project.get_absolute_url()}workers/", {"label": odd}).text


def test_the_site_page_sums_up_projects_and_tells_of_stopped_processes(read):
    project, gone = scenes(), dogs_with_a_wrong_majority(6)
    steering.set_status(project=gone, status="deleted", by=gone.owner)
    words = read(project, "/site/")
    assert all(text in words for text in ("Answers 62", "Scenes Live", "Background worker Not running"))
    assert not any("Dogs" in read(project, path) for path in SITE)
