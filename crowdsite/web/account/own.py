"""A user's own account: password, email, API tokens and erasure."""

from functools import wraps
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from crowdsite.accounts import users
from crowdsite.accounts.throttle import forgive, throttle
from crowdsite.labeling.leaving import erase_account, is_borrowable
from crowdsite.web.account.entering import FAILURES_PER_NAME, WINDOW, form_page
from crowdsite.web.account.forms import (
    ConfirmForm,
    EmailForm,
    PasswordForm,
    TokenForm,
    password_field,
    posted,
)
from crowdsite.web.guards import SignedIn, View, showing_refusals

F = TypeVar("F", bound=forms.Form)


def for_the_holder(view: View) -> View:
    @login_required
    @wraps(view)
    def authorised(request: SignedIn, **arguments: Any) -> HttpResponseBase:
        if is_borrowable(request.user):
            raise PermissionDenied("Only an admin can change a Prolific participant's account.")
        return view(request, **arguments)

    return authorised


@login_required
@require_safe
def account(request: SignedIn) -> HttpResponse:
    return _page(request)


@for_the_holder
@require_POST
def password(request: SignedIn) -> HttpResponse:
    form = _guarded(request, PasswordForm(request.POST, auto_id="password_%s"))
    if _passes(request, form):
        with showing_refusals(form):
            users.set_password(user=request.user, password=form.cleaned_data["password"])
            update_session_auth_hash(request, request.user)
            messages.success(request, "Your password is set. Other devices are signed out.")
            return redirect("account")
    return _page(request, password_form=form)


@for_the_holder
@require_POST
def email(request: SignedIn) -> HttpResponse:
    form = _guarded(request, EmailForm(request.POST, auto_id="email_%s"))
    if _passes(request, form):
        with showing_refusals(form):
            users.set_email(user=request.user, email=form.cleaned_data["email"])
            messages.success(request, "Your email address is saved.")
            return redirect("account")
    return _page(request, email_form=form)


@for_the_holder
@never_cache
@require_POST
def new_token(request: SignedIn) -> HttpResponse:
    form = TokenForm(request.POST)
    if form.is_valid():
        with showing_refusals(form):
            return _page(request, secret=users.issue_token(user=request.user, **form.cleaned_data))
    return _page(request, token_form=form)


@for_the_holder
@require_POST
def revoke_token(request: SignedIn, token_id: int) -> HttpResponse:
    users.revoke_token(token=get_object_or_404(request.user.tokens, pk=token_id))
    messages.success(request, "The token no longer works.")
    return redirect("account")


@for_the_holder
@form_page
def erase(request: SignedIn) -> HttpResponse:
    user = request.user
    form = _guarded(request, ConfirmForm(posted(request), word="erase"))
    if _passes(request, form):
        with showing_refusals(form):
            erase_account(user=user, by=user)
            logout(request)
            messages.success(request, "Your account is erased.")
            return redirect("sign-in")
    return render(request, "account/erase.html", {"form": form, "person": user, "back": "/account/"})


def _guarded(request: SignedIn, form: F) -> F:
    """Asks for the present password too, unless the account came by a link and has none."""
    if request.user.has_usable_password():
        form.fields["current"] = password_field("Current password", new=False)
    return form


def _passes(request: SignedIn, form: forms.Form) -> bool:
    if form.is_valid() and "current" in form.fields:
        key = str(request.user.pk)
        throttle(request, "current-password", key=key, limit=FAILURES_PER_NAME, per=WINDOW)
        if request.user.check_password(form.cleaned_data["current"]):
            forgive(request, "current-password", key=key)
        else:
            form.add_error("current", "That is not your current password.")
    return form.is_valid()


def _page(request: SignedIn, **shown: Any) -> HttpResponse:
    if is_borrowable(request.user):
        return render(request, "account/participant.html")
    context = {
        "password_form": _guarded(request, PasswordForm(auto_id="password_%s")),
        "email_form": _guarded(request, EmailForm(initial={"email": request.user.email}, auto_id="email_%s")),
        "token_form": TokenForm(),
        "tokens": request.user.tokens.order_by("-pk"),
    }
    return render(request, "account/account.html", context | shown)
