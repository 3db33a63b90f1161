"""What a consensus says about the whole project, as plain data that JSON can hold."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array, triu

from aggregation.answers import Answers
from aggregation.arrays import grouping, row_of_entries
from aggregation.tallies import figures, ratio

if TYPE_CHECKING:
    from aggregation.result import Consensus

MOST_PAIRS, MOST_OPTIONS, LABELS_PER_CLUSTER = 200, 50, 10


def summarize(consensus: "Consensus", confusions: list[dict[str, Any]] | None = None) -> dict[str, Any]:
    """`confusions` cost more than all the rest, so those of an earlier summary can be passed in."""
    answers, decided = consensus.answers, consensus.decided
    alpha, reason = krippendorff_alpha(answers)
    chosen, given = (
        np.bincount(marks.indices, minlength=len(answers.labels)).tolist()
        for marks in (consensus.chosen, answers.ticked)
    )
    return {
        "items": int(decided.sum()),
        "answers": len(answers),
        "workers": int(np.count_nonzero(np.bincount(answers.worker))),
        "mean_confidence": round(float(consensus.certainty[decided].mean()), 4) if decided.any() else None,
        "alpha": alpha,
        "alpha_reason": reason,
        "labels": [
            {"label": label, "items": items, "answers": count}
            for label, items, count in zip(answers.labels, chosen, given, strict=True)
        ],
        "clusters": _clusters(consensus),
        "features": {name: _feature_table(consensus, name) for name in consensus.features},
        "confusions": _confusions(consensus) if confusions is None else confusions,
        "cooccurrence": _cooccurrence(consensus),
    }


def krippendorff_alpha(answers: Answers) -> tuple[float | None, str]:
    """Agreement beyond chance, or None and why it is undefined.

    Two label sets differ by the number of labels that only one has, among those offered to both.
    """
    shape = len(answers.items), len(answers.labels)
    ticks = answers.item[row_of_entries(answers.ticked)], answers.ticked.indices
    votes = csr_array((np.ones(answers.ticked.nnz), ticks), shape).tocoo()
    if answers.kind == "labels" and answers.offers is not None:
        offers = (np.ones(len(answers)), (answers.item, answers.offer)), (shape[0], answers.offers.shape[0])
        shown = csr_array(*offers) @ answers.offers
        asked = shown.toarray()[votes.row, votes.col] if votes.nnz else np.zeros(0)
        values = shown.multiply(shown > 1).sum(axis=0)
    else:
        per_item = np.bincount(ticks[0] if answers.kind == "category" else answers.item, minlength=shape[0])
        asked, values = per_item[votes.row], np.full(shape[1], per_item[per_item > 1].sum())
    if not len(answers):
        return None, "There are no answers."
    if shape[1] and not values.any():
        return None, "No item has two answers to compare."
    paired = asked > 1
    count, asked = votes.data[paired], asked[paired]
    totals = np.bincount(votes.col[paired], count, shape[1])
    expected = (totals * (values - totals) / np.maximum(values - 1, 1)).sum()
    if expected <= 0:
        return None, "Every answer is the same, so agreement cannot be told from chance."
    return round(float(1 - (count * (asked - count) / (asked - 1)).sum() / expected), 4), ""


def _clusters(consensus: "Consensus") -> list[dict[str, Any]]:
    """The largest first, each with the share of its items that have its commonest labels."""
    if consensus.cluster is None or not consensus.decided.any():
        return []
    names, rows = consensus.answers.labels, np.flatnonzero(consensus.decided)
    numbers, cluster, sizes = np.unique(consensus.cluster[rows], return_inverse=True, return_counts=True)
    shares = (grouping(cluster, len(numbers)) @ consensus.chosen[rows]).toarray() / sizes[:, None]
    return [
        {
            "cluster": int(numbers[place]),
            "size": int(sizes[place]),
            "labels": [
                {"label": names[code], "share": round(float(shares[place, code]), 4)}
                for code in np.argsort(-shares[place], kind="stable")[:LABELS_PER_CLUSTER]
                if shares[place, code] >= 0.1
            ],
        }
        for place in np.argsort(-sizes, kind="stable")
    ]


def _feature_table(consensus: "Consensus", name: str) -> dict[str, Any]:
    """For every category, the share of its items with each option; None for a category with no items."""
    feature = consensus.features[name]
    counts = consensus.chosen.T @ (feature.posterior * (feature.chosen >= 0)[:, None])
    shown = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:MOST_OPTIONS])
    return {
        "categories": list(consensus.answers.labels),
        "options": [feature.options[code] for code in shown],
        "shares": figures(ratio(counts[:, shown], counts.sum(axis=1, keepdims=True)), 3),
    }


def _confusions(consensus: "Consensus") -> list[dict[str, Any]]:
    """How often, and for what share of the answers that met a true label, another was given instead."""
    names, tallies = consensus.answers.labels, consensus.tallies
    _, true, given, count = tallies.mistakes
    pairs = csr_array((count, (true, given)), (len(names), len(names))).tocoo()
    rates = ratio(pairs.data, tallies.true.sum(axis=0)[pairs.row])
    return [
        {
            "true": names[pairs.row[place]],
            "given": names[pairs.col[place]],
            "count": round(float(pairs.data[place]), 1),
            "rate": round(float(rates[place]), 4),
        }
        for place in np.argsort(-pairs.data, kind="stable")[:MOST_PAIRS]
        if pairs.data[place] >= 0.5
    ]


def _cooccurrence(consensus: "Consensus") -> list[dict[str, Any]]:
    """Labels chosen together. Lift is how many times more often that happens than by chance."""
    names, chosen = consensus.answers.labels, consensus.chosen.astype(np.int64)
    pairs, totals = triu(chosen.T @ chosen, 1).tocsr().tocoo(), chosen.sum(axis=0)
    lift = pairs.data * consensus.decided.sum() / (totals[pairs.row] * totals[pairs.col])
    return [
        {
            "labels": [names[pairs.row[place]], names[pairs.col[place]]],
            "count": int(pairs.data[place]),
            "lift": round(float(lift[place]), 2),
        }
        for place in np.argsort(-pairs.data, kind="stable")[:MOST_PAIRS]
    ]
