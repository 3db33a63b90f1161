from django.urls import path

from crowdsite.web.quality import overview

urlpatterns = [path("projects/<int:project_id>/", overview.overview, name="overview")]
