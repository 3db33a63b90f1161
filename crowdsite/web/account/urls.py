from django.contrib.auth.views import LogoutView
from django.urls import path

from crowdsite.web.account import entering, home

urlpatterns = [
    path("", home.home, name="home"),
    path("sign-in/", entering.sign_in, name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("enter/<slug:code>/", entering.enter, name="enter"),
    path("invitation/<slug:code>/", entering.invitation, name="invitation"),
    path("reset/", entering.forgotten, name="forgotten"),
    path("reset/<slug:code>/", entering.reset, name="reset"),
]
