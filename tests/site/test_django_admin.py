import pytest
from django.apps import apps
from django.urls import reverse

from tests.support.making import HUSKY, SCENES, join, make_project, make_user, refit, work

pytestmark = pytest.mark.django_db


@pytest.fixture
def admin(client):
    client.force_login(make_user("admin", password="a long enough phrase"))
    return client


def test_every_table_has_a_working_list_and_page(admin):
    project = make_project()
    work(join(project), project)
    refit(project)
    for model in apps.get_models():
        if model.__module__.startswith("crowdsite."):
            name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
            assert admin.get(reverse(f"{name}_changelist")).status_code == 200, model
            for row in model._default_manager.all()[:1]:
                page = admin.get(reverse(f"{name}_change", args=[row.pk]))
                assert page.status_code == 200, model
                assert "md5$" not in page.text


def test_results_of_all_projects_are_listed_once_each(admin):
    dogs, scenes = make_project(items=1, overlap=3), make_project(SCENES, items=1)
    work(join(scenes), scenes, {"tags": ["sun", "sky"]})
    refit(scenes)
    for _ in range(2):
        work(join(dogs), dogs, HUSKY)
        refit(dogs)
    page = admin.get("/admin/consensus/result/").text
    assert (page.count("Husky, Long, Large"), page.count("sky, sun")) == (1, 1)


def test_a_requester_is_kept_out(client):
    client.force_login(make_user("requester"))
    assert client.get("/admin/consensus/result/").status_code == 302
