from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest

from aggregation.text import fold
from crowdsite.accounts.models import Role


def posted(request: HttpRequest) -> Any:
    """A form's data. Unlike `request.POST or None`, an empty POST still counts as sent."""
    return request.POST if request.method == "POST" else None


def password_field(label: str, *, new: bool) -> forms.CharField:
    return forms.CharField(
        label=label,
        strip=False,
        max_length=1000,
        help_text="At least 8 characters, and not a common one." if new else "",
        widget=forms.PasswordInput({"autocomplete": "new-password" if new else "current-password"}),
    )


def email_field() -> forms.EmailField:
    return forms.EmailField(
        label="Email (optional)", required=False, help_text="Used only to reset your password."
    )


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That username and password don’t match an active account."
    }


class NewAccountForm(forms.Form):
    username = forms.CharField(
        max_length=150,
        help_text="Letters, digits and @ . + - _",
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True}),
    )
    password = password_field("Password", new=True)
    email = email_field()


class ForgottenForm(forms.Form):
    name_or_email = forms.CharField(label="Username or email", max_length=254)


class PasswordForm(forms.Form):
    password = password_field("New password", new=True)


class EmailForm(forms.Form):
    email = email_field()


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100, required=False)


class ConfirmForm(forms.Form):
    """For what cannot be undone."""

    confirm = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}))

    def __init__(self, data: Any, *, word: str) -> None:
        super().__init__(data)
        self.word = word
        self.fields["confirm"].label = f"Type “{word}” to confirm"

    def clean_confirm(self) -> str:
        if fold(self.cleaned_data["confirm"]).split() != fold(self.word).split():
            raise forms.ValidationError("That does not match, so nothing has been changed.")
        return self.word


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, initial=Role.REQUESTER)


def search_text(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:200]
