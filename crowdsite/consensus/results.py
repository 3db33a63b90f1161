"""Turning a fit into result rows."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from aggregation import Consensus, policy
from aggregation.answers import Answers
from aggregation.judging import row_scores
from crowdsite.common.db import CHUNK
from crowdsite.consensus import versions
from crowdsite.consensus.coding import Coded
from crowdsite.consensus.models import Result, Run
from crowdsite.consensus.planning import CODES
from crowdsite.projects.models import Outcome
from crowdsite.projects.schema import Schema

# A warm run leaves a result alone while its confidence, or a feature's, has moved less than this.
DRIFT, FEATURE_DRIFT = 0.02, 0.05
SMALLEST_PROBABILITY = 0.001
DISPUTED_BELOW = 0.6  # of agreement
CONFIDENCE_BINS = 20


@dataclass(frozen=True)
class Outcomes:
    """Per item, what the site keeps beyond the library's result."""

    chosen: csr_array  # items × options of all questions; each entry is an option id
    answers: NDArray[np.int64]
    agreement: NDArray[np.float64]
    differs: NDArray[np.bool_]
    review_value: NDArray[np.floating]

    @classmethod
    def of(cls, consensus: Consensus, coded: Coded) -> "Outcomes":
        answers, size = consensus.answers, len(consensus.answers.items)
        counts = np.bincount(answers.item, minlength=size)
        ticks = answers.ticked
        votes = csr_array(
            (np.ones(ticks.nnz, np.int32), (np.repeat(answers.item, np.diff(ticks.indptr)), ticks.indices)),
            shape=(size, ticks.shape[1]),
        )
        won = np.asarray(votes.multiply(consensus.chosen).sum(axis=1)).ravel()
        if answers.kind == "category":
            scores, differs = won, won < votes.max(axis=1).toarray().ravel()
        else:
            right, votes = consensus.chosen[answers.item], 2 * votes
            if answers.offers is not None:
                right = right > _not_offered(answers, right)
                rows, labels = _not_offered(answers, votes[answers.item]).nonzero()
                votes += csr_array((np.ones(len(rows), np.int32), (answers.item[rows], labels)), votes.shape)
            scores = np.bincount(answers.item, row_scores(ticks, right), size)
            votes.data = votes.data > np.repeat(counts, np.diff(votes.indptr))
            differs = np.diff(csr_array(votes != consensus.chosen).indptr) > 0
        parts = [consensus.chosen.tocoo().coords]
        parts += [
            (np.flatnonzero(f.chosen >= 0), f.chosen[f.chosen >= 0]) for f in consensus.features.values()
        ]
        offsets = np.cumsum([0, *map(len, coded.option_ids)])
        rows = np.concatenate([row for row, _ in parts])
        columns = np.concatenate([column + start for (_, column), start in zip(parts, offsets, strict=False)])
        chosen = csr_array((np.concatenate(coded.option_ids)[columns], (rows, columns)), (size, offsets[-1]))
        agreement = np.where(counts > 0, scores / np.maximum(counts, 1), 1.0)
        return cls(chosen, counts, agreement, differs & (counts > 0), policy.review_value(consensus))

    def fingerprints(self, tied: NDArray[np.bool_]) -> NDArray[np.uint64]:
        """Equal for the same chosen options, so that changes show without the old rows being read."""
        mixed = self.chosen.data.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
        return np.diff(sums[self.chosen.indptr]) + tied

    def overview(self, consensus: Consensus, outcome: NDArray[np.int8]) -> dict[str, Any]:
        """Counts over all results, so that pages need not scan them."""
        decided = consensus.decided
        certainty, modelled = consensus.certainty[decided], consensus.certainty[decided & ~consensus.known]
        ids, counts = np.unique(self.chosen.data, return_counts=True)
        finished = np.isin(outcome, [CODES[Outcome.CONFIDENT], CODES[Outcome.FULL]]) & decided
        return {
            "results": int(decided.sum()),
            "mean_confidence": float(modelled.mean()) if len(modelled) else None,
            "confidence_histogram": np.histogram(certainty, CONFIDENCE_BINS, (0, 1))[0].tolist(),
            "option_counts": dict(zip(map(str, ids.tolist()), counts.tolist(), strict=True)),
            "disputed": int((decided & (self.agreement < DISPUTED_BELOW)).sum()),
            "differs_from_vote": int((decided & self.differs).sum()),
            "tied": int((decided & consensus.tied).sum()),
            "finished_items": int(finished.sum()),
            "answers_on_finished": int(self.answers[finished].sum()),
            "answers_on_known": int(self.answers[consensus.known].sum()),
        }


def _not_offered(answers: Answers, marks: csr_array) -> csr_array:
    """Of these labels per answer, those that its worker never saw, and so did not vote against."""
    assert answers.offers is not None and answers.offer is not None  # noqa: PT018
    rows, labels = marks.nonzero()
    unseen = ~answers.offers.toarray()[answers.offer[rows], labels]
    return csr_array((unseen, (rows, labels)), marks.shape) > answers.ticked


def write_results(
    run: Run,
    schema: Schema,
    coded: Coded,
    consensus: Consensus,
    outcomes: Outcomes,
    items: NDArray[Any],
    touched: NDArray[np.bool_],
) -> None:
    """Writes those that changed or are `touched`, or all in a cold run, and notes them in `items`."""
    fingerprints = outcomes.fingerprints(consensus.tied)
    of_features = sum(feature.certainty for feature in consensus.features.values())
    certainty = consensus.certainty + DRIFT / FEATURE_DRIFT * of_features
    moved = (fingerprints != items["choice"]) | (np.abs(certainty - items["confidence"]) > DRIFT)
    changed = np.flatnonzero(touched | moved | run.cold)
    for start in range(0, len(changed), CHUNK):
        part = changed[start : start + CHUNK]
        rows = part[consensus.decided[part]]
        columns = {"item_id": items["id"][rows].tolist()} | _columns(schema, coded, consensus, outcomes, rows)
        versions.replace(run, Result, items["id"][part].tolist(), columns)
    items["choice"][changed] = fingerprints[changed]
    items["confidence"][changed] = certainty[changed]


def _columns(
    schema: Schema, coded: Coded, consensus: Consensus, outcomes: Outcomes, rows: NDArray[np.intp]
) -> dict[str, list[Any]]:
    chosen, features = outcomes.chosen[rows], list(consensus.features.values())
    posterior = np.hstack([consensus.posterior[rows], *(feature.posterior[rows] for feature in features)])
    likely = csr_array(np.where(posterior >= SMALLEST_PROBABILITY, posterior, 0))
    pairs = zip(np.concatenate(coded.option_ids)[likely.indices].tolist(), likely.data.tolist(), strict=True)
    by_question = "{" + ",".join(f'"{question.pk}":%.4f' for question in schema.features) + "}"
    certainties = np.array([feature.certainty[rows] for feature in features]).reshape(
        len(features), len(rows)
    )
    return {
        "chosen": [f" {text} " for text in _joined(list(map(str, chosen.data.tolist())), chosen, " ")],
        "confidence": consensus.certainty[rows].round(4).tolist(),
        "probabilities": [
            f"{{{text}}}" for text in _joined([f'"{pk}":{p:.4g}' for pk, p in pairs], likely, ",")
        ],
        "feature_confidence": [by_question % tuple(row) for row in certainties.T.tolist()],
        "answers": outcomes.answers[rows].tolist(),
        "agreement": outcomes.agreement[rows].round(4).tolist(),
        "differs_from_vote": outcomes.differs[rows].tolist(),
        "tied": consensus.tied[rows].tolist(),
        "known": consensus.known[rows].tolist(),
        "cluster": [None] * len(rows) if consensus.cluster is None else consensus.cluster[rows].tolist(),
        "review_value": outcomes.review_value[rows].round(4).tolist(),
    }


def _joined(cells: list[str], layout: csr_array, separator: str) -> list[str]:
    return [separator.join(cells[start:end]) for start, end in pairwise(layout.indptr.tolist())]
