"""The methods by name. A model's module is imported only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from aggregation.errors import InputError

if TYPE_CHECKING:
    from aggregation.answers import Kind
    from aggregation.models.base import Model, Problem


class Method(NamedTuple):
    model: str  # module and class under aggregation.models
    kinds: tuple[str, ...]  # what it models itself; a category method takes a label set label by label
    description: str


CATEGORY, LABELS = ("category",), ("labels",)
METHODS = {
    "cpa": Method("cpa.CPA", LABELS, "Learns which workers are alike and which labels go together."),
    "cpa-paper": Method("cpa_paper.CPAPaper", LABELS, "CPA as published, with the least repair."),
    "glaf": Method("glaf.GLAF", CATEGORY, "Learns each worker's mistakes and what features tell."),
    "glaf-paper": Method("glaf_paper.GLAFPaper", CATEGORY, "GLAF as published, with the least repair."),
    "vote": Method("vote.Vote", CATEGORY + LABELS, "The majority wins, and every worker counts the same."),
    "dawid-skene": Method("dawid_skene.DawidSkene", CATEGORY, "A table of mistakes for each worker."),
    "one-coin": Method("one_coin.OneCoin", CATEGORY, "One accuracy for each worker."),
    "fast-ds": Method(
        "dawid_skene.FastDawidSkene", CATEGORY, "Dawid-Skene with hard labels, in fewer passes."
    ),
    "glad": Method("glad.GLAD", CATEGORY, "An ability for each worker and a difficulty for each item."),
    "mace": Method("mace.MACE", CATEGORY, "Each worker either knows the answer or guesses by habit."),
    "cbcc": Method("cbcc.CommunityBCC", CATEGORY, "Communities of workers who make the same mistakes."),
}
AUTO = {"category": "glaf", "labels": "cpa"}


def methods_for(kind: "Kind") -> dict[str, str]:
    """The names of the methods that take this kind of question, each with a one-line description."""
    usable = {name: method for name, method in METHODS.items() if kind == "labels" or kind in method.kinds}
    return {"auto": f"The best default, which is {AUTO[kind]} for this kind of question."} | {
        name: method.description + ("" if kind in method.kinds else " Runs label by label.")
        for name, method in usable.items()
    }


def resolve(method: str, kind: "Kind") -> str:
    name = method.strip().lower().replace("_", "-")
    if name not in (usable := methods_for(kind)):
        problem = f"{name} needs label sets" if name in METHODS else f"No method is called {method!r}"
        raise InputError(f"{problem}: choose from {', '.join(usable)}.")
    return AUTO[kind] if name == "auto" else name


def build(method: str, problem: "Problem") -> "Model":
    """The model behind a resolved method name."""
    module, name = METHODS[method].model.split(".")
    model = getattr(import_module(f"aggregation.models.{module}"), name)
    if problem.kind in METHODS[method].kinds:
        return model(problem)
    return import_module("aggregation.models.label_by_label").LabelByLabel(problem, model)
