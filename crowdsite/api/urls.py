from django.urls import include, path

from crowdsite.api.views import projects, work

app_name = "api"
urlpatterns = [
    path("projects/<int:project_id>/answers/", work.answer, name="answers"),
    path("projects/<int:project_id>/next/", work.next_items, name="next"),
    path("projects/<int:project_id>/answers/<str:key>/", work.revise, name="revise"),
    path("projects/<int:project_id>/skips/", work.skip, name="skips"),
    path("projects/<int:project_id>/renew/", work.renew, name="renew"),
    path("projects/", projects.projects, name="projects"),
    path("projects/<int:project_id>/", projects.project, name="project"),
    path("projects/<int:project_id>/publish/", projects.publish, name="publish"),
    path("projects/<int:project_id>/members/", projects.members, name="members"),
    path("", include("crowdsite.api.data_urls")),
]
