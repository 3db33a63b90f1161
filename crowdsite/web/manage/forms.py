"""Forms turn typing into the services' arguments. The rules themselves are the services'."""

import re
from decimal import Decimal
from typing import Any

from django import forms
from django.forms.formsets import formset_factory

from aggregation import methods_for, policy
from aggregation.text import fold, quoted
from crowdsite.projects import join_links
from crowdsite.projects.models import JoinLink, MemberRole, Project, Question
from crowdsite.projects.questions import MAX_QUESTIONS, QuestionSpec

LARGEST = 1_000_000_000


class Lines(forms.CharField):
    """Options, one per line, without blank lines and repeats."""

    def __init__(self, *, fewest: int = 1, rows: int = 6, label: str = "Options, one per line") -> None:
        super().__init__(label=label, max_length=5_000_000, widget=forms.Textarea({"rows": rows}))
        self.fewest = fewest

    def clean(self, value: Any) -> list[str]:
        lines = [line.strip() for line in super().clean(value).splitlines()]
        names = list({fold(line): None for line in lines if line})
        if tabbed := next((line for line in lines if "\t" in line), None):
            raise forms.ValidationError(f"{quoted(tabbed)} holds several cells. Paste a single column.")
        if len(names) < self.fewest:
            raise forms.ValidationError("Give at least two options, each on a line of its own.")
        return [line for line in lines if line]


class Percent(forms.FloatField):
    """Typed as a percentage, and stored as a share."""

    def __init__(self, *, low: float = 0, high: float = 100, **options: Any) -> None:
        super().__init__(min_value=low, max_value=high, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:g}" if isinstance(value, float | int) else value

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else round(percent / 100, 8)


class Money(forms.DecimalField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_digits=10, decimal_places=4, required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value


class Text(forms.CharField):
    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


def whole_number(label: str, low: int = 1, high: int = LARGEST, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=low, max_value=high, **options)


class BasicsForm(forms.Form):
    name = forms.CharField(label="Project name", max_length=200, help_text="Workers see it too.")
    instructions = Text(
        required=False,
        max_length=50_000,
        widget=forms.Textarea({"rows": 5}),
        help_text="Say what to look for, and what to do in doubtful cases.",
    )


class NewProjectForm(BasicsForm):
    kind = forms.ChoiceField(
        label="For each item, workers choose",
        choices=[(Project.Kind.CATEGORY, "One category"), (Project.Kind.LABELS, "Every label that applies")],
        widget=forms.RadioSelect,
    )
    question = forms.CharField(max_length=200, help_text="A word such as “breed”, or a whole question.")
    options = Lines()

    field_order = ["name", "kind", "question", "options", "instructions"]

    def clean(self) -> None:
        options = self.cleaned_data.get("options", [])
        if len(set(map(fold, options))) == 1 and (
            self.cleaned_data.get("kind") == Project.Kind.CATEGORY or re.search("[,;|]", options[0])
        ):
            self.add_error("options", "Give at least two options, each on a line of its own.")


class FeatureForm(forms.Form):
    name = forms.CharField(label="Feature", max_length=200)
    options = Lines(fewest=2, rows=3, label="Its options, one per line")

    def spec(self) -> QuestionSpec:
        return QuestionSpec(self.cleaned_data["name"], Question.Kind.FEATURE, self.cleaned_data["options"])


FeatureForms = formset_factory(
    FeatureForm, extra=0, max_num=MAX_QUESTIONS - 1, absolute_max=MAX_QUESTIONS, validate_max=True
)


class NameForm(forms.Form):
    name = forms.CharField(max_length=200)


class OptionsForm(forms.Form):
    options = Lines(label="New options, one per line", rows=4)


class OptionForm(forms.Form):
    name = forms.CharField(max_length=500, help_text="Answers and gold follow a new name.")
    description = Text(
        max_length=1000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Shown to workers beside the option.",
    )
    place = whole_number("Place in the list", required=False)
    example = forms.FileField(
        label="Example picture", required=False, widget=forms.FileInput({"accept": "image/*"})
    )
    no_example = forms.BooleanField(label="Remove the example picture", required=False)


class CollectionForm(forms.Form):
    MODES = {"adaptive": ["target_confidence", "min_answers", "max_answers"], "fixed": ["overlap"]}

    mode = forms.ChoiceField(
        label="Answers per item",
        choices=[("adaptive", "As many as each item needs"), ("fixed", "The same number for every item")],
        widget=forms.RadioSelect,
    )
    target_confidence = Percent(label="Target confidence (%)", low=50, high=99.9, required=False)
    min_answers = whole_number("Fewest answers", high=1000, required=False)
    max_answers = whole_number("Most answers", high=1000, required=False)
    overlap = whole_number("Answers for every item", high=1000, required=False)
    budget = whole_number(
        "Budget, in answers (optional)",
        0,
        required=False,
        help_text="Work stops at this many, gold included.",
    )
    auto_pause = forms.BooleanField(
        label="Pause workers who fail gold or only guess",
        required=False,
        help_text="They and you can read the reason, and one click undoes it. Dissent alone never pauses.",
    )
    entry_test_size = whole_number("Entry test, in items", 0, 200, help_text="0 means no test.")
    pass_mark = Percent(label="Pass mark (%)")
    method = forms.ChoiceField(help_text="How answers become one result. Changing it loses nothing.")

    def __init__(self, data: Any, project: Project) -> None:
        initial = {name: getattr(project, name) for name in self.base_fields if hasattr(project, name)}
        initial |= {"mode": "adaptive", "overlap": min(project.max_answers, 5)}
        if not project.is_adaptive:
            initial |= {"mode": "fixed", "overlap": project.max_answers}
            initial |= {"min_answers": policy.DEFAULT_MIN_ANSWERS, "max_answers": policy.DEFAULT_MAX_ANSWERS}
        super().__init__(data, initial=initial)
        self.methods = methods_for(project.answer_kind)
        self.fields["method"].choices = [(name, name) for name in self.methods]  # type: ignore[attr-defined]
        if data is not None:
            # The other mode's fields are out of sight, so they are neither checked nor saved.
            for mode, names in self.MODES.items():
                for name in names:
                    self.fields[name].required = mode == data.get("mode")

    def clean(self) -> None:
        for name in self._unused():
            self.errors.pop(name, None)

    def settings(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if name not in self._unused()}
        if given.pop("mode") == "fixed":
            given["min_answers"] = given["max_answers"] = given.pop("overlap")
        return given

    def _unused(self) -> list[str]:
        return self.MODES["adaptive" if self.cleaned_data.get("mode") == "fixed" else "fixed"]


class PayForm(forms.Form):
    price = Money(label="Price per answer", help_text="Leave it empty if the work is unpaid.")
    currency = forms.CharField()
    bonus = Money(label="Bonus per answer")
    bonus_quality = Percent(label="Quality that earns the bonus (%)")

    def settings(self) -> dict[str, Any]:
        given = self.cleaned_data
        return given | {"bonus": given["bonus"] or Decimal(0)}


class CloneForm(forms.Form):
    name = forms.CharField(label="The clone’s name", max_length=200)
    with_items = forms.BooleanField(label="Copy the items and gold too", required=False)


class MembersForm(forms.Form):
    username = forms.CharField(
        label="Usernames", max_length=20_000, help_text="One or several, with spaces or commas between them."
    )
    role = forms.ChoiceField(choices=MemberRole.choices)

    def clean_username(self) -> list[str]:
        if names := re.findall(r"[^\s,;]+", self.cleaned_data["username"]):
            return names
        raise forms.ValidationError("Give a username.")


class JoinLinkForm(forms.Form):
    kind = forms.ChoiceField(
        label="The link is for",
        choices=JoinLink.Kind.choices,
        initial=JoinLink.Kind.ACCOUNT,
        widget=forms.RadioSelect,
    )
    max_uses = whole_number("Most people", initial=join_links.DEFAULT_USES)
    days = whole_number("Days it lasts", high=join_links.MAX_DAYS, initial=join_links.DEFAULT_DAYS)
    quota = whole_number(
        "Answers each", required=False, widget=forms.NumberInput({"placeholder": "No limit"})
    )
    completion_code = forms.CharField(max_length=50, required=False, help_text="For those who finish.")
    screen_out_code = forms.CharField(
        label="Screen-out code", max_length=50, required=False, help_text="For those who are paused."
    )


class QuotaForm(forms.Form):
    quota = forms.IntegerField(min_value=1, max_value=10**9, required=False)
