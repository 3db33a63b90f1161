from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("crowdsite.api.urls")),
    path("admin/", admin.site.urls),
    path("", include("crowdsite.operations.urls")),
    path("", include("crowdsite.web.urls")),
]
