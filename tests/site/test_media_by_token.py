import io

import pytest
from PIL import Image

from crowdsite.accounts.users import issue_token
from crowdsite.labeling import intake, steering
from crowdsite.transfer.pictures import set_example, store_image
from tests.support.making import join, make_project, make_user
from tests.support.uploading import as_upload, picture


@pytest.mark.django_db
def test_a_token_opens_the_pictures_that_its_worker_was_handed(client):
    project, buffer = make_project(items=0), io.BytesIO()
    Image.new("RGB", (30, 20)).save(buffer, "PNG")
    intake.add_items(project=project, items=[store_image(project, "pug.png", buffer.getvalue())])
    steering.publish(project=project, by=project.owner)
    worker, outsider = (
        {"Authorization": f"Bearer {issue_token(user=u)}"} for u in (join(project), make_user())
    )
    address = client.post(f"/api/v1/projects/{project.pk}/next/", headers=worker).json()["items"][0][
        "image_url"
    ]
    assert Image.open(io.BytesIO(client.get(address, headers=worker).getvalue())).size == (30, 20)
    assert client.get(address, headers=outsider).status_code == 404
    assert client.get(address, headers={"Authorization": "Bearer unknown"}).status_code == 401


@pytest.mark.django_db
def test_a_token_opens_an_options_example(client):
    project = make_project()
    option = project.questions.first().options.first()
    set_example(project=project, option=option, upload=as_upload("pug.png", picture()))
    worker = {"Authorization": f"Bearer {issue_token(user=join(project))}"}
    task = client.get(f"/api/v1/projects/{project.pk}/task/", headers=worker).json()
    address = task["questions"][0]["options"][0]["example_url"]
    assert client.get(address, headers=worker)["Content-Type"].startswith("image/")
