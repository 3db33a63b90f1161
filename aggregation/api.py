"""The one call that most users need."""

from collections.abc import Mapping, Sequence
from typing import Any

from aggregation import reading
from aggregation.answers import Answers
from aggregation.fitting import fit
from aggregation.result import Consensus


def aggregate(
    source: Any,
    method: str = "auto",
    gold: Any = None,
    seed: int = 0,
    max_iter: int | None = None,
    tol: float | None = None,
    *,
    features: Sequence[str] = (),
    **options: Any,
) -> Consensus:
    """The consensus of the answers in a file, a data frame or rows. `options` are those of `fit`."""
    answers = source if isinstance(source, Answers) else reading.load_answers(source)
    if gold is not None and not isinstance(gold, Mapping):
        gold = reading.load_truth(gold)
    return fit(answers, method, gold=gold, seed=seed, max_iter=max_iter, tol=tol, **options)
