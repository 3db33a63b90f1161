"""Answering by key, click and touch."""

from itertools import product
from string import ascii_lowercase

from playwright.sync_api import expect

from crowdsite.labeling import truths
from crowdsite.projects.models import Option
from crowdsite.projects.questions import QuestionSpec, add_options, editing
from crowdsite.projects.schema import schema_of
from tests.support.browsing import PHONE, assert_accessible, assert_fits_width, sign_in
from tests.support.labelling_page import (
    answer,
    forgive_failed_requests,
    open_work,
    sees,
    wait_for_item,
    wait_until_saved,
)
from tests.support.making import DOGS, HUSKY, PUG, SCENES, make_project
from tests.support.working import change_option, picture_project, saved, store_picture

NOTHING_SCROLLS = """[document.documentElement, document.getElementById("questions")]
    .every((pane) => pane.scrollHeight <= pane.clientHeight)"""
WORDS = ["".join(letters) for letters in product(ascii_lowercase, repeat=3)]


def test_four_keys_and_one_request_per_answer_on_a_light_page(new_page, live_server):
    breeds = QuestionSpec("breed", "category", ["Pug", "Husky", *WORDS[:57]])
    project = picture_project([breeds, *DOGS[1:]], price="0.05", instructions="Take the <b>largest</b> dog.")
    change_option(project, "Pug", description="Flat face", example=store_picture(project))
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request))
    open_work(page, live_server, project)
    sees(page, "Take the <b>largest</b> dog.")
    assert page.evaluate(NOTHING_SCROLLS)
    assert_accessible(page)
    code = [each for each in requests if each.resource_type in ("script", "stylesheet")]
    assert 10_000 < sum(len(each.response().body()) for each in code) <= 150_000

    requests.clear()
    for keys in ("111", "hus\n22", "100", "111"):
        answer(page, keys)
    sees(page, "You're all done")
    sees(page, "$0.20 earned")
    assert list(saved(project).values()) == [PUG, HUSKY, {"breed": "Pug"}, PUG]
    assert [each.url.split("/")[-2] for each in requests if each.resource_type != "image"] == ["answers"] * 4
    assert all(answer.seconds is not None for answer in project.answers.all())


def test_a_missing_answer_shows_in_place_and_arrows_reach_every_option(new_page, live_server):
    project = make_project()
    page = open_work(new_page(color_scheme="dark"), live_server, project)
    text = answer(page, "1")
    hair = page.get_by_role("group", name="hair")
    expect(hair.get_by_role("alert")).to_contain_text("Choose one")
    expect(hair).to_be_focused()
    assert_accessible(page)
    for key in ["Backspace", "2", "ArrowDown", "ArrowDown", "Space", "Tab", "ArrowRight", "Enter", "Enter"]:
        page.keyboard.press(key)
    sees(page, "1 answered")
    assert saved(project) == {text: HUSKY}


def test_type_ahead_over_many_tags(new_page, live_server):
    tags = QuestionSpec("tags", "labels", [*WORDS[:1446], "Café table", "Boeing 747", "Boeing 737", "4x4"])
    project = make_project([tags])
    page = open_work(new_page(), live_server, project)
    assert page.evaluate(NOTHING_SCROLLS)
    page.keyboard.type("zzzz\n")
    sees(page, "No option fits")
    page.get_by_role("searchbox").fill("")
    page.keyboard.type("tab cafe\nboeing 73\n4\nab2")
    page.get_by_role("button", name="Remove 4x4").click()
    first, second = answer(page, ""), answer(page, "10")
    wait_until_saved(page)
    assert saved(project) == {first: {"tags": ["abb", "Café table", "Boeing 737"]}, second: {"tags": []}}


def test_a_phone_keeps_submit_in_reach(new_page, live_server):
    features = [QuestionSpec(f"feature {n}", "feature", ["Yes", "No"]) for n in range(4)]
    project = picture_project([DOGS[0], *features], instructions="Look closely. " * 200)
    page = open_work(new_page(PHONE, has_touch=True, is_mobile=True), live_server, project)
    submit = page.get_by_role("button", name="Submit")
    expect(submit).to_be_in_viewport(ratio=1)
    assert_fits_width(page)
    assert_accessible(page)
    page.get_by_label("Husky").tap()
    for choice in page.get_by_label("Yes").all():
        choice.tap()
    expect(page.get_by_alt_text("The picture to label")).to_be_in_viewport(ratio=1)
    submit.tap()
    sees(page, "1 answered")
    assert list(saved(project).values()) == [{"breed": "Husky"} | {each.name: "Yes" for each in features}]


def test_zoom_and_pan_start_afresh_with_each_item(new_page, live_server):
    page = open_work(new_page(), live_server, picture_project())
    picture = page.get_by_alt_text("The picture to label")
    fitted = picture.bounding_box()
    page.keyboard.type("++")
    zoomed = picture.bounding_box()
    assert round(zoomed["width"] / fitted["width"], 2) == 2.25
    page.mouse.move(400, 400)
    page.mouse.down()
    page.mouse.move(450, 400)
    page.mouse.up()
    page.keyboard.press("Shift+ArrowLeft")
    assert round(picture.bounding_box()["x"] - zoomed["x"]) == 130
    answer(page, "111")
    wait_until_saved(page)
    assert picture.bounding_box() == fitted


def test_a_revision_keeps_the_draft_and_survives_a_reload(new_page, live_server):
    project = make_project()
    page = open_work(new_page(), live_server, project)
    first = answer(page, "111")
    page.keyboard.type("3b")
    expect(page.get_by_label("Pug")).to_be_checked()
    assert answer(page, "222") == first
    expect(page.get_by_label("Beagle")).to_be_checked()
    wait_until_saved(page)
    page.reload()
    assert wait_for_item(page) != first
    page.keyboard.type("b")
    expect(page.get_by_label("Husky")).to_be_checked()
    assert saved(project) == {first: HUSKY}


def test_a_double_click_skips_once_and_skipping_everything_ends(new_page, live_server):
    project = make_project()
    page = open_work(new_page(), live_server, project)
    page.get_by_role("button", name="Skip").dblclick()
    assert_accessible(page)
    page.get_by_role("button", name="This item is broken").dblclick()
    wait_until_saved(page)
    assert project.skips.get().reason == "broken"
    for keys in ("s1", "s\n"):
        wait_for_item(page)
        page.keyboard.type(keys)
    sees(page, "You're all done")
    assert project.skips.filter(reason="unsure").count() == 2
    assert wait_for_item(open_work(new_page(), live_server, project))


def test_options_change_under_an_open_page(new_page, live_server):
    project = make_project(SCENES, items=4)
    page = open_work(new_page(), live_server, project)
    old_offer = schema_of(project).offer_id
    change_option(project, "sky", name="heavens")
    change_option(project, "sun", retired=True)
    add_options(project=project, question=schema_of(project).main, names=["plane"])
    first = answer(page, "1")
    wait_until_saved(page)
    second = answer(page, "2")
    expect(page.locator(".option .name")).to_have_text(["heavens", "tree", "water", "plane", "None apply"])
    third = answer(page, "4")
    wait_until_saved(page)
    assert saved(project) == {
        first: {"tags": ["heavens"]},
        second: {"tags": ["sun"]},
        third: {"tags": ["plane"]},
    }
    offers = project.answers.order_by("pk").values_list("offer", flat=True)
    assert list(offers) == [old_offer, old_offer, schema_of(project).offer_id]


def test_an_answer_with_a_deleted_option_is_asked_again(new_page, live_server):
    project = make_project(SCENES, items=1)
    page = open_work(new_page(), live_server, project)
    with editing(project):
        Option.objects.get(name="sky").delete()
    text = answer(page, "1")
    sees(page, "that item will be shown again")
    answer(page, "1")
    sees(page, "1 answered")
    assert saved(project) == {text: {"tags": ["sun"]}}
    forgive_failed_requests(page)


def test_training_gives_feedback_and_a_failed_test_pauses(new_page, live_server):
    project = make_project(entry_test_size=1)
    for item, use in zip(project.items.order_by("pk"), ["training", "gold"], strict=False):
        new = [truths.NewTruth(item.pk, schema_of(project).parse(HUSKY), "Look at the <ears>.")]
        truths.set_truths(project=project, truths=new, use=use, reviewed=False, by=None)
    page = open_work(new_page(), live_server, project)
    sees(page, "Practice.")
    assert answer(page, "111") == "Text 0"
    sees(page, "The right answer is breed: Husky; hair: Long; size: Large.")
    sees(page, "Look at the <ears>.")
    assert_accessible(page)
    page.keyboard.press("Enter")
    sees(page, "Entry test.")
    expect(page.get_by_role("button", name="Back")).to_be_disabled()
    answer(page, "111")
    sees(page, "Scored 0% on the entry test")
    assert_accessible(page)


def test_the_preview_of_an_empty_draft_saves_nothing(new_page, live_server):
    project, page, posts = make_project(items=0), new_page(), []
    sign_in(page, project.owner, live_server.url)
    page.on("request", lambda request: request.method != "GET" and posts.append(request.url))
    page.goto(f"{live_server.url}/projects/{project.pk}/preview/")
    expect(page.locator("#text")).to_contain_text("will appear here")
    for _ in range(3):
        page.get_by_label("Pug").click()
        page.keyboard.type("11\n")
    expect(page.locator("#count")).to_have_text("3 answered")
    assert not posts
