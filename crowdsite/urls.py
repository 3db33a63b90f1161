from django.contrib import admin
from django.urls import include, path

from crowdsite.web.account.entering import admin_sign_in

urlpatterns = [
    path("api/v1/", include("crowdsite.api.urls")),
    path("admin/login/", admin_sign_in),
    path("admin/", admin.site.urls),
    path("", include("crowdsite.operations.urls")),
    path("", include("crowdsite.web.urls")),
]

handler400 = "crowdsite.api.errors.bad_request"
handler500 = "crowdsite.api.errors.server_error"
