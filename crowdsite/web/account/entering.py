"""The ways in and out. Anyone may open these pages."""

from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from crowdsite.accounts import links
from crowdsite.accounts.models import User
from crowdsite.accounts.throttle import forgive, throttle
from crowdsite.projects.access import require_admin
from crowdsite.web.account.forms import ForgottenForm, NewAccountForm, PasswordForm, SignInForm, posted
from crowdsite.web.guards import showing_refusals

WINDOW = timedelta(minutes=15)
# Only failures count, so a classroom behind one address can still sign in.
FAILURES_PER_NAME, FAILURES_PER_ADDRESS = 10, 100
RESET_REQUESTS = 10

form_page = require_http_methods(["GET", "HEAD", "POST"])
_django_sign_in = LoginView.as_view(template_name="account/sign_in.html", authentication_form=SignInForm)


@form_page
def sign_in(request: HttpRequest) -> HttpResponseBase:
    if request.method != "POST":
        return _django_sign_in(request)
    name = User.normalize_username(request.POST.get("username", "")[:1000].strip()).strip().casefold()
    throttle(request, "password", key=name, limit=FAILURES_PER_NAME, per=WINDOW)
    throttle(request, "sign-in", limit=FAILURES_PER_ADDRESS, per=WINDOW)
    response = _django_sign_in(request)
    if response.status_code == 302:
        forgive(request, "password", key=name)
        forgive(request, "sign-in")
    return response


@form_page
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """Stands in for the admin's own form, which has no rate limit."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.GET.get("next", "/admin/"))
    require_admin(request.user)
    return redirect("/admin/")


@never_cache
@require_GET
def enter(request: HttpRequest, code: str) -> HttpResponse:
    login(request, links.use_sign_in_link(code))
    return redirect("/")


@never_cache
@form_page
def invitation(request: HttpRequest, code: str) -> HttpResponse:
    offered, form = links.open_invitation(code), NewAccountForm(posted(request))
    if form.is_valid():
        with showing_refusals(form):
            login(request, links.accept_invitation(code, **form.cleaned_data))
            return redirect("/")
    return render(request, "account/invitation.html", {"form": form, "invitation": offered})


@form_page
def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(posted(request)) if settings.EMAIL_HOST else None
    if form and form.is_valid():
        throttle(request, "reset", limit=RESET_REQUESTS, per=WINDOW)
        links.mail_reset_links(site=f"{request.scheme}://{request.get_host()}", **form.cleaned_data)
        messages.success(request, "If that account has an email address, a link is on its way.")
        return redirect("sign-in")
    return render(request, "account/forgotten.html", {"form": form})


@never_cache
@form_page
def reset(request: HttpRequest, code: str) -> HttpResponse:
    """Only the POST uses the link up, since mail scanners open links."""
    link, form = links.open_sign_in_link(code, resets_password=True), PasswordForm(posted(request))
    if form.is_valid():
        with showing_refusals(form):
            login(request, links.use_sign_in_link(code, new_password=form.cleaned_data["password"]))
            messages.success(request, "Your new password is set.")
            return redirect("/")
    return render(request, "account/reset.html", {"form": form, "person": link.user})
