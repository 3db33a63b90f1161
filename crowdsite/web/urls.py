from django.urls import include, path

AREAS = [
    "work.urls",
    "media",
    "account.urls",
    "manage.urls",
    "data.urls",
    "quality.urls",
    "review.urls",
    "site.urls",
    "webhooks.urls",
]

urlpatterns = [path("", include(f"crowdsite.web.{area}")) for area in AREAS]
