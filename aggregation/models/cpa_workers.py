"""CPA's workers: their communities, and their hit, false-alarm and lapse rates."""

import numpy as np

from aggregation.arrays import KEYS, Arrays, Flags, Floats, softmax
from aggregation.models.cpa_start import soft_bands
from aggregation.models.cpa_sticks import log_shares

# Pseudo-answers that pull a worker's rate on a label toward the community's, that toward the community's
# rate over all labels, and that toward the whole crowd's.
WORKER_PRIOR, LABEL_PRIOR, COMMUNITY_PRIOR = 50.0, 5.0, 2.0
USUAL_HIT_RATE = 0.7
USUAL_LAPSE_RATE, LAPSE_PRIOR = 0.1, 5.0
LEAST_RATE, UNUSED_RATE = 1e-5, 1e-7
# Answers hardly tell a label that is often missed from one that is often ticked wrongly, and a long fit
# drifts toward "every tick is right". Two priors that do not fade with more answers hold it: this share
# of a label's hit rate is the community's over all labels, and this share of ticks is always a slip.
SHARED_HIT_RATE, SLIPS = 0.3, 0.01


def worker_rates(counts: Arrays, membership: Floats | None, used: Flags, communities: int) -> Arrays:
    """One round of community rates and memberships, then every worker's rates (workers × labels)."""
    answers, missed = counts["answers"], counts["missed"]
    hits, false = np.zeros((2, *missed.shape), np.float32)
    hits.ravel()[counts["ticks" + KEYS]], false.ravel()[counts["ticks" + KEYS]] = counts["ticks"].T
    false += SLIPS * hits
    hits *= 1 - SLIPS
    present = missed + hits
    absent = (answers - counts["lapses"]).astype(np.float32)[:, None] - present
    if "hidden" in counts:
        absent -= counts["hidden"]
    np.maximum(absent, false, out=absent)
    present[:, ~used] = absent[:, ~used] = 0

    active = answers > 0
    if membership is None or not membership.any():
        hit_rate = (hits.sum(axis=1) + 1) / (present.sum(axis=1) + 2)
        membership = soft_bands(hit_rate - false.sum(axis=1) / (absent.sum(axis=1) + 1), active, communities)
    tick_rate = (counts["ticks"].sum() + 0.5) / (present.sum() + absent.sum() + 1)
    hit = _community_rates(membership, hits, present, USUAL_HIT_RATE, SHARED_HIT_RATE)
    alarm = _community_rates(membership, false, absent, tick_rate / 2, 0)
    scores = _log_likelihood(hits, present, hit) + _log_likelihood(false, absent, alarm)
    scores = scores + log_shares(membership.sum(axis=0))
    membership = softmax(np.maximum(scores, scores.max(axis=1, keepdims=True) - 30)).astype(np.float32)

    for ticks, chances, rates in ((hits, present, hit), (false, absent, alarm)):
        ticks += membership @ (WORKER_PRIOR * rates)
        chances += WORKER_PRIOR
        ticks /= chances
    false[:, ~used] = UNUSED_RATE
    lapse = (counts["lapses"].sum() + LAPSE_PRIOR * USUAL_LAPSE_RATE) / (answers.sum() + LAPSE_PRIOR)
    return {
        "membership": membership * active[:, None],
        "hit_rate": hits,
        "hit_weight": present,
        "alarm_rate": false,
        "alarm_weight": absent,
        "lapse_rate": (counts["lapses"] + LAPSE_PRIOR * lapse) / (answers + LAPSE_PRIOR),
    }


def _community_rates(
    membership: Floats, ticks: Floats, chances: Floats, usual: float, shared: float
) -> Floats:
    ticks, chances = membership.T @ ticks, membership.T @ chances
    crowd = (ticks.sum() + COMMUNITY_PRIOR * usual) / (chances.sum() + COMMUNITY_PRIOR)
    community = (ticks.sum(axis=1) + COMMUNITY_PRIOR * crowd) / (chances.sum(axis=1) + COMMUNITY_PRIOR)
    rates = (ticks + LABEL_PRIOR * community[:, None]) / (chances + LABEL_PRIOR)
    rates += shared * (community[:, None] - rates)
    return np.clip(rates, LEAST_RATE, 1 - 100 * LEAST_RATE).astype(np.float32)


def _log_likelihood(ticks: Floats, chances: Floats, rates: Floats) -> Floats:
    untouched = np.log1p(-rates)
    return ticks @ (np.log(rates) - untouched).T + chances @ untouched.T
