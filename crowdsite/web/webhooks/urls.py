from django.urls import path

from crowdsite.web.webhooks import views

P = "projects/<int:project_id>/setup/webhooks/"

urlpatterns = [
    path(P, views.page, name="setup-webhooks"),
    path(f"{P}<int:webhook_id>/ping/", views.ping, name="setup-webhook-ping"),
    path(f"{P}<int:webhook_id>/delete/", views.delete, name="setup-webhook-delete"),
]
