from django.urls import URLPattern, include, path

from crowdsite.web.guards import View
from crowdsite.web.manage import creating, people, questions, settings


def _actions(prefix: str, view: View, name: str, *actions: str) -> list[URLPattern]:
    return [
        path(f"{prefix}{action}/", view, {"action": action}, name=f"{name}-{action}") for action in actions
    ]


QUESTION, OPTION = "setup/questions/<int:question_id>/", "setup/options/<int:option_id>/"

project_patterns = [
    path("publish/", creating.publish, name="publish"),
    path("pause/", creating.pause, name="pause"),
    path("setup/", settings.basics, name="setup"),
    path("setup/collection/", settings.collection, name="setup-collection"),
    path("setup/pay/", settings.pay, name="setup-pay"),
    path("setup/clone/", settings.clone, name="setup-clone"),
    path("setup/archive/", settings.archive, name="setup-archive"),
    path("setup/unarchive/", settings.unarchive, name="setup-unarchive"),
    path("setup/delete/", settings.delete, name="setup-delete"),
    path("setup/questions/", questions.questions, name="setup-questions"),
    path(QUESTION, questions.question, name="setup-question"),
    path(QUESTION + "hints/", questions.hints, name="setup-hints"),
    *_actions(QUESTION, questions.change_question, "setup-question", "rename", "sort", "delete"),
    path(OPTION, questions.option, name="setup-option"),
    *_actions(OPTION, questions.change_option, "setup-option", "up", "down", "retire", "restore", "delete"),
    path("people/", people.people, name="people"),
    path("people/add/", people.add, name="people-add"),
    *_actions("people/<int:member_id>/", people.change_member, "people", "role", "quota", "remove", "owner"),
    path("people/links/", people.new_link, name="people-links"),
    path("people/links/<int:link_id>/revoke/", people.revoke_link, name="people-link-revoke"),
]

urlpatterns = [
    path("projects/new/", creating.new_project, name="new-project"),
    path("projects/<int:project_id>/", include(project_patterns)),
]
