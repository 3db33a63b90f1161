from django.urls import path

from crowdsite.web.work import labelling

urlpatterns = [
    path("projects/<int:project_id>/work/", labelling.work, name="work"),
    path("projects/<int:project_id>/work/refresh/", labelling.refresh, name="work-refresh"),
    path("projects/<int:project_id>/preview/", labelling.preview, name="preview"),
    path(
        "projects/<int:project_id>/options/<int:option_id>/example/",
        labelling.option_example,
        name="option-example",
    ),
]
