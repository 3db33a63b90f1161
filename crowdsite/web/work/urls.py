from django.urls import path

from crowdsite.web.work import join, labelling

urlpatterns = [
    path("join/<slug:code>/", join.join, name="join"),
    path("projects/<int:project_id>/work/", labelling.work, name="work"),
    path("projects/<int:project_id>/work/refresh/", labelling.refresh, name="work-refresh"),
    path("projects/<int:project_id>/work/finish/", labelling.finish, name="work-finish"),
    path("projects/<int:project_id>/preview/", labelling.preview, name="preview"),
    path(
        "projects/<int:project_id>/options/<int:option_id>/example/",
        labelling.option_example,
        name="option-example",
    ),
]
