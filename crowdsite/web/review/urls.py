from django.urls import path

from crowdsite.web.review import views

urlpatterns = [
    path("projects/<int:project_id>/review/", views.review, name="review"),
    path("projects/<int:project_id>/review/<int:item_id>/", views.decide, name="decide"),
    path("projects/<int:project_id>/review/<int:item_id>/undo/", views.undo, name="undo-decision"),
    path("projects/<int:project_id>/audit/", views.audit, name="audit"),
    path("projects/<int:project_id>/audit/draw/", views.draw, name="draw-audit"),
    path("projects/<int:project_id>/audit/<int:check_id>/", views.judge, name="judge-audit"),
    path("projects/<int:project_id>/audit/<int:check_id>/undo/", views.reopen, name="reopen-audit"),
    path("projects/<int:project_id>/audit/<int:check_id>/drop/", views.drop, name="drop-audit"),
]
