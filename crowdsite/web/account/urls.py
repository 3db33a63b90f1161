from django.contrib.auth.views import LogoutView
from django.urls import path

from crowdsite.accounts.models import Invitation, SignInLink
from crowdsite.web.account import audit_log, entering, home, own, site_users

urlpatterns = [
    path("", home.home, name="home"),
    path("sign-in/", entering.sign_in, name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("enter/<slug:code>/", entering.enter, name="enter"),
    path("invitation/<slug:code>/", entering.invitation, name="invitation"),
    path("reset/", entering.forgotten, name="forgotten"),
    path("reset/<slug:code>/", entering.reset, name="reset"),
    path("account/", own.account, name="account"),
    path("account/password/", own.password, name="account-password"),
    path("account/email/", own.email, name="account-email"),
    path("account/tokens/", own.new_token, name="account-tokens"),
    path("account/tokens/<int:token_id>/revoke/", own.revoke_token, name="account-token-revoke"),
    path("account/erase/", own.erase, name="account-erase"),
    path("site/users/", site_users.users, name="site-users"),
    path("site/users/invitations/", site_users.invite, name="site-invite"),
    path(
        "site/users/invitations/<int:pk>/revoke/",
        site_users.revoke,
        {"model": Invitation},
        name="site-invitation-revoke",
    ),
    path(
        "site/users/links/<int:pk>/revoke/", site_users.revoke, {"model": SignInLink}, name="site-link-revoke"
    ),
    path("site/users/<int:user_id>/", site_users.user, name="site-user"),
    path("site/users/<int:user_id>/role/", site_users.role, name="site-user-role"),
    path(
        "site/users/<int:user_id>/deactivate/",
        site_users.activity,
        {"active": False},
        name="site-user-deactivate",
    ),
    path(
        "site/users/<int:user_id>/reactivate/",
        site_users.activity,
        {"active": True},
        name="site-user-reactivate",
    ),
    path(
        "site/users/<int:user_id>/reset/", site_users.link, {"resets_password": True}, name="site-user-reset"
    ),
    path(
        "site/users/<int:user_id>/link/", site_users.link, {"resets_password": False}, name="site-user-link"
    ),
    path("site/users/<int:user_id>/erase/", site_users.erase, name="site-user-erase"),
    path("site/log/", audit_log.site_log, name="site-log"),
    path("projects/<int:project_id>/setup/log/", audit_log.project_log, name="setup-log"),
]
