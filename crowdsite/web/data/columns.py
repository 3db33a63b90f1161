"""The form that asks which column holds what."""

from typing import Any

from django import forms
from django.http import QueryDict

from crowdsite.transfer.importing.asking import CHOICES, LISTS
from crowdsite.transfer.models import Import

LABELS = {
    "sheet": "Sheet",
    "workflow": "Workflow",
    "item": "The item",
    "worker": "The worker",
    "worker_columns": "Or one column per annotator",
    "label": "The answer",
    "features": "Features: further answers about the same item",
    "text": "The text to label",
    "image_url": "The picture's address",
    "ref": "The item's own name or id",
}
KINDS = [("category", "Exactly one"), ("labels", "Any number")]


class ColumnsForm(forms.Form):
    def __init__(self, job: Import, data: QueryDict | None) -> None:
        question = job.question
        suggested = dict(question["suggested"])
        if suggested.get("labels"):
            suggested |= {"label": suggested["labels"], "kind": "labels"}
        super().__init__(data, initial=suggested)
        asked, candidates = question["choice"], question["candidates"]
        is_set = job.project and job.project.kind == job.project.Kind.LABELS
        for name in CHOICES[job.kind]:
            if name == "kind" and job.makes_project and "label" in candidates:
                self.fields[name] = forms.ChoiceField(
                    label="How many labels could a worker choose?",
                    choices=KINDS,
                    widget=forms.RadioSelect,
                    required=False,
                )
            elif name not in LABELS or (name == "features" and is_set):
                continue
            elif name in candidates:
                self.fields[name] = _field(name, candidates[name])
            elif suggested.get(name):  # settled by an earlier question
                self.fields[name] = _field(name, suggested[name] if name in LISTS else [suggested[name]])
        if asked in ("sheet", "workflow", "item", "label") and asked in self.fields:
            field: Any = self.fields[asked]
            field.required, field.choices = True, [("", "Choose…"), *field.choices[1:]]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("label") and "kind" in self.fields and not given.get("kind"):
            self.add_error("kind", "Say whether a worker chose one label or any number.")
        return given


def _field(name: str, candidates: list[str]) -> forms.Field:
    choices = [(column, column) for column in dict.fromkeys(candidates) if column]
    if name in LISTS:
        return forms.MultipleChoiceField(
            label=LABELS[name], choices=choices, widget=forms.CheckboxSelectMultiple, required=False
        )
    return forms.ChoiceField(label=LABELS[name], choices=[("", "Work it out"), *choices], required=False)
