import pytest

from crowdsite.consensus.models import WorkerQuality
from crowdsite.labeling.progress import progress_of
from crowdsite.operations.demo import seeding
from crowdsite.projects.models import Project
from tests.support.making import hand


@pytest.mark.django_db
def test_the_demo_has_two_part_answered_projects_and_a_link_per_role(client, monkeypatch):
    monkeypatch.setattr(seeding, "ITEMS", 30)
    monkeypatch.setattr(seeding, "ROUNDS", 1)
    first, second = seeding.sign_in_paths(), seeding.sign_in_paths()
    assert first.keys() == second.keys() == {"worker", "requester", "admin"}
    assert sorted(Project.objects.values_list("kind", "status")) == [("category", "live"), ("labels", "live")]
    worker = client.get(second["worker"], follow=True).context["user"]
    for project in Project.objects.all():
        assert progress_of(project).answers > 30 > progress_of(project).finished
        assert not project.answers.filter(member__user__is_simulated=False).exists()
        assert WorkerQuality.objects.showing().filter(project=project).count() == 12
        assert client.get(hand(worker, project).cards[0].image_url)["Content-Type"] == "image/jpeg"
