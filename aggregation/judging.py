"""Which workers to pause, flag, trust or test further."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from aggregation.answers import Kind
from aggregation.corroboration import Corroboration, Floats, Mask, Ticks
from aggregation.result import Consensus

NEW_WORKER_GOLD_SHARE = 0.2
PROVEN_WORKER_GOLD_SHARE = 0.03
GOLD_PASS_MARK = {"category": 0.6, "labels": 0.4}

# Log likelihood ratios: 3.5 is odds of 33 to 1 against the weakest worker who counts as honest.
EVIDENCE_TO_PAUSE = 3.5
EVIDENCE_TO_PAUSE_CONSTANT = 3.0
EVIDENCE_TO_PROVE = 3.0
ANSWERS_TO_PROVE = 8
ANSWERS_TO_PAUSE = 15
# Guests can vouch for each other, and may be one person, so it takes them longer.
ANSWERS_TO_PROVE_GUEST = 30
GOLD_TO_PROVE = 5
CONSTANT_SHARE = 0.95
DISSENT_BELOW_SHARE_OF_USUAL = 0.6
# A new worker's first answers get further opinions until this many have been compared.
ANSWERS_TO_CHECK = 40
FASTEST_SECONDS = 0.4
FASTEST_SHARE_OF_USUAL = 0.2


class Judgement(NamedTuple):
    """`Judgement()` is that of a worker who has not answered yet. Worker and requester both read reasons."""

    pause: str = ""
    flag: str = ""
    strong: bool = False
    proven: bool = False
    gold_share: float = NEW_WORKER_GOLD_SHARE
    checks: int = 0  # how many of the worker's answers should get further opinions soon


def score_answer(kind: Kind, given: object, right: object) -> float:
    """1 or 0 for a category; F1 for collections of labels, where two empty ones score 1."""
    if kind == "category":
        return float(given == right)
    ticked, true = _as_set(given), _as_set(right)
    return 2 * len(ticked & true) / (len(ticked) + len(true)) if ticked or true else 1.0


def row_scores(given: csr_array, right: csr_array) -> Floats:
    """`score_answer` for every pair of rows of two boolean matrices."""
    sizes = np.diff(given.indptr) + np.diff(right.indptr)
    shared = np.diff(csr_array(given.multiply(right)).indptr)
    return np.where(sizes > 0, 2 * shared / np.maximum(sizes, 1), 1.0)


def among(names: Sequence[str], wanted: Collection[str]) -> Mask:
    if not wanted:
        return np.zeros(len(names), dtype=bool)
    return np.fromiter(map(set(wanted).__contains__, names), dtype=bool, count=len(names))


def judge_workers(
    consensus: Consensus,
    *,
    gold: Collection[str] = (),
    seconds: Mapping[str, float] | None = None,
    guests: Collection[str] = (),
) -> dict[str, Judgement]:
    """Judges every worker of a fit. It is safe to call after each one.

    `gold` names the gold items, and may be the mapping that the fit was given. `seconds` is each worker's
    median time per answer. `guests` are workers without an account.
    """
    answers = consensus.answers
    if not len(answers):
        return dict.fromkeys(answers.workers, Judgement())
    is_gold = among(answers.items, gold)
    ticks = Ticks(consensus, is_gold)
    found = ticks.corroborate()
    given = np.rint(ticks.per_worker(1 / ticks.size))
    tests, points = _gold_record(consensus, is_gold)
    gold_evidence = _gold_evidence(tests, points, GOLD_PASS_MARK[answers.kind])
    fails_gold = (gold_evidence < -EVIDENCE_TO_PAUSE) & (tests >= GOLD_TO_PROVE)
    passes_gold = (gold_evidence > EVIDENCE_TO_PROVE) & (tests >= GOLD_TO_PROVE)

    judged = found.compared >= ANSWERS_TO_PAUSE
    repeats, surprise = _repeats(ticks, given)
    repetitive = (repeats >= CONSTANT_SHARE * given) & (surprise > 10)
    needed = np.where(repetitive, EVIDENCE_TO_PAUSE_CONSTANT, EVIDENCE_TO_PAUSE)
    unsupported = judged & (found.evidence < -needed)
    constant = unsupported & repetitive
    at_chance = unsupported & ~constant & ~passes_gold
    if at_chance.any():
        at_chance &= ~_has_a_pattern(ticks, found, (found.evidence < 0) & ~repetitive)
    paused = fails_gold | constant | at_chance

    enough = np.where(among(answers.workers, guests), ANSWERS_TO_PROVE_GUEST, ANSWERS_TO_PROVE)
    proven = ~paused & (passes_gold | ((found.evidence > EVIDENCE_TO_PROVE) & (found.compared >= enough)))
    usual = float(np.median(found.agreement[proven])) if proven.any() else 0.0
    lowest = np.minimum(DISSENT_BELOW_SHARE_OF_USUAL * usual, usual - 2 * found.agreement_error)
    dissents = unsupported | (judged & (found.agreement < lowest) & (repeats < given))
    strong = proven & (found.agreement >= usual)
    checks = np.where(proven | paused, 0, np.maximum(ANSWERS_TO_CHECK - found.compared, 0))
    times = np.array([(seconds or {}).get(name, np.nan) for name in answers.workers], dtype=float)
    hurries = _hurries(times, given >= ANSWERS_TO_PROVE)

    pauses, flags = [""] * ticks.workers, [""] * ticks.workers
    for n in np.flatnonzero(at_chance):
        pauses[n] = f"{found.compared[n]:.0f} answers were checked, and they match no better than guesses."
    for n in np.flatnonzero(fails_gold):
        pauses[n] = f"Scored {points[n] / tests[n]:.0%} on {tests[n]:.0f} items with known answers."
    for n in np.flatnonzero(constant):
        pauses[n] = f"Gave the same answer to {repeats[n]:.0f} of {given[n]:.0f} items, though they differ."
    for n in np.flatnonzero(dissents & ~paused):
        flags[n] = "Often disagrees with other workers, who may be the ones in the wrong."
    for n in np.flatnonzero(hurries):
        flags[n] = f"{flags[n]} Answers very fast: typically in {times[n]:.1f} seconds.".lstrip()
    gold_share = np.where(proven & ~dissents & ~hurries, PROVEN_WORKER_GOLD_SHARE, NEW_WORKER_GOLD_SHARE)
    columns = strong.tolist(), proven.tolist(), gold_share.tolist(), checks.astype(int).tolist()
    return dict(zip(answers.workers, map(Judgement, pauses, flags, *columns), strict=True))


def _as_set(labels: object) -> set[object]:
    if labels is None:
        return set()
    return set(labels) if isinstance(labels, Collection) and not isinstance(labels, str) else {labels}


def _gold_record(consensus: Consensus, gold: Mask) -> tuple[Floats, Floats]:
    """Per worker, the gold items answered and the summed score on them."""
    answers = consensus.answers
    rows = np.flatnonzero(gold[answers.item])
    if answers.kind == "category":
        rows = rows[np.diff(answers.ticked.indptr)[rows] > 0]
    scores = row_scores(answers.ticked[rows], consensus.chosen[answers.item[rows]])
    worker, count = answers.worker[rows], len(answers.workers)
    return np.bincount(worker, minlength=count).astype(float), np.bincount(worker, scores, count).astype(
        float
    )


def _gold_evidence(tests: Floats, points: Floats, pass_mark: float) -> Floats:
    """Log likelihood ratios against scoring just the pass mark: above 0 for better, below for worse."""
    tested = tests >= GOLD_TO_PROVE
    bar = pass_mark
    if tested.sum() >= 5:
        # When even the better workers miss the mark, the gold is hard, and nobody is to blame.
        bar = float(np.clip(0.75 * np.quantile(points[tested] / tests[tested], 0.75), 0.05, pass_mark))

    def log_ratio(rates: Floats, against: float) -> Floats:
        right, wrong = np.log(rates / against), np.log((1 - rates) / (1 - against))
        each = np.outer(right, points) + np.outer(wrong, tests - points)
        return np.maximum(np.logaddexp.reduce(each) - np.log(len(rates)), 0)

    shares = np.array([0.05, 0.5])
    return log_ratio(1 - (1 - pass_mark) * shares, pass_mark) - log_ratio(bar * shares, bar)


def _repeats(ticks: Ticks, given: Floats) -> tuple[Floats, Floats]:
    """Per worker: how often they gave their commonest answer, and how unlike the crowd that is, in nats."""
    starts = np.flatnonzero(np.diff(ticks.row, prepend=-1))
    if not len(starts):
        return np.zeros(ticks.workers), np.zeros(ticks.workers)
    # Sums of random tags tell label sets apart without comparing them.
    tags = np.random.default_rng(0).integers(2**40, size=ticks.labels)
    answer = ticks.label
    if len(starts) < len(answer):
        answer = np.unique(np.add.reduceat(tags[ticks.label], starts), return_inverse=True)[1]
    counts = csr_array(
        (np.ones(len(starts)), (ticks.worker[starts], answer)), shape=(ticks.workers, answer.max() + 1)
    )
    repeats = counts.max(axis=1).toarray().ravel()
    elsewhere = np.bincount(answer)[np.asarray(counts.argmax(axis=1)).ravel()] - repeats
    return repeats, -repeats * np.log((elsewhere + 1) / (len(starts) - given + 2))


def _has_a_pattern(ticks: Ticks, found: Corroboration, suspects: Mask) -> Mask:
    """Guessers agree with nobody, and oppose nobody. A minority of experts does one or the other."""
    together, error = ticks.agreement(ticks.urn(suspects.astype(float)))
    return (
        (together > 2.5 * error)
        | (found.agreement < -2 * found.agreement_error)
        | (found.agreement > 3 * found.agreement_error)
    )


def _hurries(seconds: Floats, seasoned: Mask) -> Mask:
    timed = seasoned & np.isfinite(seconds)
    usual = float(np.median(seconds[timed])) if timed.any() else 0.0
    return timed & (seconds < max(FASTEST_SECONDS, FASTEST_SHARE_OF_USUAL * usual))
