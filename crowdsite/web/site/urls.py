from django.urls import path

from crowdsite.web.site import views

urlpatterns = [
    path("site/", views.site, name="site"),
    path("site/workers/", views.workers, name="site-workers"),
    path("site/runs/", views.runs, name="site-runs"),
]
