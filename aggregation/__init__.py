"""Noisy crowd answers in, consensus labels and worker quality out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aggregation.answers import Answers, Feature
    from aggregation.api import aggregate
    from aggregation.errors import InputError
    from aggregation.explain import evidence
    from aggregation.fitting import fit
    from aggregation.methods import methods_for
    from aggregation.online import Online
    from aggregation.quality import WorkerQuality
    from aggregation.result import Consensus
    from aggregation.state import State

__all__ = [
    "Answers",
    "Consensus",
    "Feature",
    "InputError",
    "Online",
    "State",
    "WorkerQuality",
    "aggregate",
    "evidence",
    "fit",
    "methods_for",
]

# Imported on first use, so that a process which only needs `aggregation.text` does not load SciPy.
_HOMES = {
    "Answers": "answers",
    "Consensus": "result",
    "Feature": "answers",
    "InputError": "errors",
    "Online": "online",
    "State": "state",
    "WorkerQuality": "quality",
    "aggregate": "api",
    "evidence": "explain",
    "fit": "fitting",
    "methods_for": "methods",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
