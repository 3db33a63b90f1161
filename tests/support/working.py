"""Links, pictures and pages for tests of what a worker meets."""

from datetime import timedelta
from io import BytesIO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone
from PIL import Image

from crowdsite.labeling import intake, steering
from crowdsite.projects.models import JoinLink, Option
from crowdsite.projects.questions import editing
from crowdsite.projects.schema import schema_of
from tests.support.making import DOGS, make_project

PID = "5a9d64f5f6dfdd0001eaa73d"


def make_link(project, kind, **fields):
    defaults = {
        "expires_at": timezone.now() + timedelta(days=1),
        "completion_code": "FINISHED",
        "screen_out_code": "SCREENED",
    }
    return JoinLink.objects.create(project=project, kind=kind, **defaults | fields)


def study_path(link, participant=PID):
    return f"{link.get_absolute_url()}?PROLIFIC_PID={participant}&STUDY_ID=s1&SESSION_ID=s2"


def store_picture(project):
    file = BytesIO()
    Image.new("RGB", (1600, 1200), "teal").save(file, "JPEG")
    return default_storage.save(f"projects/{project.pk}/picture.jpg", ContentFile(file.getvalue()))


def picture_project(questions=DOGS, items=4, **settings):
    project = make_project(questions, items=0, **settings)
    picture = store_picture(project)
    intake.add_items(
        project=project, items=[intake.NewItem(f"pug/{n}.jpg", picture=picture) for n in range(items)]
    )
    steering.publish(project=project, by=project.owner)
    return project


def change_option(project, called, **fields):
    with editing(project):
        option = Option.objects.get(question__project=project, name=called)
        Option.objects.filter(pk=option.pk).update(**fields)
    return option


def saved(project):
    """Item text, or else ref → the values of its one answer."""
    schema, answers = schema_of(project), project.answers.select_related("item").order_by("pk")
    found = {answer.item.text or answer.item.ref: schema.values(answer.options) for answer in answers}
    assert len(found) == len(answers)
    return found
