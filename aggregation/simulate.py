"""Simulated crowds with a known truth, after the GLAF and CPA papers. A seed fixes every draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from aggregation.answers import Answers, Codes, Feature, Kind
from aggregation.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]

RELIABLE, NORMAL, SLOPPY = "reliable", "normal", "sloppy"
UNIFORM_SPAMMER, RANDOM_SPAMMER = "uniform spammer", "random spammer"
WEAK, BIASED = "weak", "biased"

# Per type, the ranges of skill, wrong ticks per label set, and bias. `Crowd` says what they mean.
TYPES = {
    RELIABLE: ((0.8, 0.95), (0.05, 0.25), (0.0, 0.0)),
    SLOPPY: ((0.4, 0.65), (0.4, 0.9), (0.0, 0.0)),
    NORMAL: ((0.0, 1.0), (0.1, 0.9), (0.0, 0.0)),
    WEAK: ((0.1, 0.4), (0.6, 1.2), (0.0, 0.0)),
    BIASED: ((0.5, 0.9), (0.1, 0.5), (0.3, 0.7)),
    UNIFORM_SPAMMER: ((0.0, 0.0), (0.0, 0.0), (1.0, 1.0)),
    RANDOM_SPAMMER: ((0.0, 0.0), (1.5, 3.0), (0.0, 0.0)),
}
SPAMMERS = {UNIFORM_SPAMMER: 0.5, RANDOM_SPAMMER: 0.5}
GLAF_MIX = {NORMAL: 1.0}
CPA_MIX = {RELIABLE: 0.43, SLOPPY: 0.32, UNIFORM_SPAMMER: 0.125, RANDOM_SPAMMER: 0.125}
WEAK_MIX = {RELIABLE: 0.15, WEAK: 0.4, BIASED: 0.35, UNIFORM_SPAMMER: 0.05, RANDOM_SPAMMER: 0.05}
MIXES = {"glaf": GLAF_MIX, "cpa": CPA_MIX, "weak": WEAK_MIX}


@dataclass(frozen=True)
class Crowd:
    """Simulated workers, numbered from 0, who answer on demand. Every array has one entry per worker."""

    types: NDArray[np.str_]
    skill: Floats  # the chance of seeing a true label; a category that is not seen is guessed
    feature_skill: Floats
    strays: Floats  # the mean number of ticks that fall anywhere in a label set
    bias: Floats  # the chance of giving one's favourite label whatever the item
    taste: Floats  # where in the list of options the favourite is, from 0 to 1
    random: np.random.Generator

    @classmethod
    def of(
        cls, workers: int, mix: Mapping[str, float] = CPA_MIX, seed: int | np.random.Generator = 0
    ) -> "Crowd":
        """A crowd whose types have the shares in `mix`, as nearly as whole workers allow."""
        random = np.random.default_rng(seed)
        shares = np.cumsum(list(mix.values()))
        positions = (np.arange(workers) + 0.5) / workers * shares[-1]
        codes = random.permutation(np.searchsorted(shares, positions))
        ranges = np.array([TYPES[name] for name in mix])[codes]
        skill, strays, bias = random.uniform(ranges[..., 0], ranges[..., 1]).T
        feature_skill = random.uniform(ranges[:, 0, 0], ranges[:, 0, 1])
        types = np.array(list(mix))[codes]
        return cls(types, skill, feature_skill, strays, bias, random.random(workers), random)

    def __len__(self) -> int:
        return len(self.types)

    @property
    def spammer(self) -> NDArray[np.bool_]:
        return np.isin(self.types, list(SPAMMERS))

    def accuracy(self, options: int) -> Floats:
        """Each worker's chance of a right category, when all are equally common."""
        return (1 - self.bias) * self.skill * (1 - 1 / options) + 1 / options

    def answer(self, worker: int, truth: str, options: Sequence[str], feature: bool = False) -> str:
        """One worker's answer to a category or feature question."""
        codes = self.choose(np.array([worker]), np.array([options.index(truth)]), len(options), feature)
        return options[codes[0]]

    def answer_set(self, worker: int, truth: Sequence[str], options: Sequence[str]) -> list[str]:
        """One worker's answer to a label-set question."""
        row = csr_array(np.array([[option in truth for option in options]]))
        return [options[code] for code in self.tick(np.array([worker]), row).indices]

    def choose(self, worker: Integers, truth: Integers, options: int, feature: bool = False) -> Codes:
        """Many answers to a category or feature question: `worker[n]` is asked about `truth[n]`."""
        count, skill = len(worker), self.feature_skill if feature else self.skill
        guess = self.random.integers(options, size=count, dtype=np.int32)
        given = np.where(self.random.random(count) < skill[worker], truth, guess).astype(np.int32)
        habit = self.random.random(count) < self.bias[worker]
        given[habit] = self.taste[worker[habit]] * options
        return given

    def tick(self, worker: Integers, truth: csr_array, offered: csr_array | None = None) -> csr_array:
        """Many label sets: `worker[n]` is asked about row n of `truth`, and shown row n of `offered`."""
        count, labels = truth.shape
        true_rows = np.repeat(np.arange(count), np.diff(truth.indptr))
        seen = self.random.random(len(true_rows)) < self.skill[worker[true_rows]]
        shown = np.full(count, labels) if offered is None else np.diff(offered.indptr)
        # With a handful of options, the usual number of strays would tick them all.
        stray_rows = np.repeat(
            np.arange(count), self.random.poisson(self.strays[worker] * np.minimum(1, shown / 10))
        )
        habit_rows = np.flatnonzero((self.random.random(count) < self.bias[worker]) & (shown > 0))
        rows = np.concatenate([stray_rows, habit_rows])
        places = np.concatenate([self.random.random(len(stray_rows)), self.taste[worker[habit_rows]]])
        columns = (places * shown[rows]).astype(np.int32)
        if offered is not None:
            columns = offered.indices[offered.indptr[rows] + columns]
        return _marks(
            np.concatenate([true_rows[seen], rows]),
            np.concatenate([truth.indices[seen], columns]),
            truth.shape,
        )


@dataclass(frozen=True)
class Simulation:
    """A simulated crowd's answers, and everything that was planted in them."""

    answers: Answers
    true: csr_array  # items × labels, boolean
    crowd: Crowd
    cluster: Codes | None = None  # label sets: each item's cluster
    true_features: dict[str, Codes] = field(default_factory=dict)  # per item
    usual_features: dict[str, Codes] = field(default_factory=dict)  # per category

    @property
    def truth(self) -> dict[str, str | tuple[str, ...]]:
        """Item to label, or to a tuple of labels: the form of gold and of `Consensus.labels`."""
        names = [self.answers.labels[code] for code in self.true.indices.tolist()]
        starts = self.true.indptr.tolist()
        if self.answers.kind == "category":
            return dict(zip(self.answers.items, names, strict=True))
        return {item: tuple(names[starts[n] : starts[n + 1]]) for n, item in enumerate(self.answers.items)}


def categories(
    items: int = 1000,
    workers: int = 100,
    labels: int = 4,
    per_item: int = 10,
    *,
    features: Sequence[int] = (2, 2),
    follow: float = 0.95,
    skew: float = 0.0,
    mix: Mapping[str, float] = GLAF_MIX,
    seed: int = 0,
) -> Simulation:
    """The GLAF paper's simulation: a category, and features with the given numbers of options.

    A feature takes its category's usual value with probability `follow`, and otherwise another.
    The k-th category's share is proportional to 1 / k^`skew`.
    """
    _check(items, workers, labels, per_item, skew, seed)
    if not 0 <= follow <= 1 or any(options < 2 for options in features):
        raise InputError("a feature needs two or more options, and follows with a probability from 0 to 1")
    random = np.random.default_rng(seed)
    crowd = Crowd.of(workers, mix, random)
    truth = random.choice(labels, size=items, p=_shares(labels, skew)).astype(np.int32)
    item, worker = _assign(items, workers, per_item, random)
    ticked = _one_hot(crowd.choose(worker, truth[item], labels), labels)
    asked, true_features, usual_features, stride = [], {}, {}, 1
    for number, options in enumerate(features, 1):
        # The usual values spell the category's number digit by digit, so features tell different things.
        name, usual = f"feature{number}", (np.arange(labels) // stride % options).astype(np.int32)
        stride = stride * options if stride * options < labels else 1
        shift = np.where(random.random(items) < follow, 0, random.integers(1, options, size=items))
        value = ((usual[truth] + shift) % options).astype(np.int32)
        given = crowd.choose(worker, value[item], options, feature=True)
        asked.append(Feature(name, _names("value", options), given))
        true_features[name], usual_features[name] = value, usual
    answers = _answers("category", items, workers, item, worker, ticked)
    answers = replace(answers, features=tuple(asked))
    return Simulation(answers, _one_hot(truth, labels), crowd, None, true_features, usual_features)


def label_sets(
    items: int = 1000,
    workers: int = 100,
    labels: int = 20,
    per_item: int = 10,
    *,
    clusters: int = 8,
    set_size: float = 3.0,
    dependency: float = 0.9,
    offered: int | None = None,
    skew: float = 0.0,
    mix: Mapping[str, float] = CPA_MIX,
    seed: int = 0,
) -> Simulation:
    """The CPA paper's simulation: label sets of about `set_size` labels, which go together in clusters.

    A true label comes from its item's cluster with probability `dependency`, and otherwise from all
    labels. With `offered`, an item is shown with its true labels and others up to about that many.
    """
    _check(items, workers, labels, per_item, skew, seed)
    if clusters < 1 or not set_size >= 1 or not 0 <= dependency <= 1 or (offered is not None and offered < 1):
        raise InputError("clusters, set size and offered labels start at 1; dependency is from 0 to 1")
    random = np.random.default_rng(seed)
    crowd = Crowd.of(workers, mix, random)
    cluster = random.choice(clusters, size=items, p=_shares(clusters, skew)).astype(np.int32)
    size = min(set_size, max(1.0, labels / 3))
    pool = min(labels, round(size * 5 / 3))
    pools = _distinct(clusters, labels, pool, random)
    rows, places = np.nonzero(
        np.arange(pool) < 1 + random.binomial(pool - 1, (size - 1) / max(pool - 1, 1), size=(items, 1))
    )
    own = pools[cluster[rows], _distinct(items, pool, pool, random)[rows, places]]
    columns = np.where(random.random(len(rows)) < dependency, own, random.integers(labels, size=len(rows)))
    true = _marks(rows, columns, (items, labels))
    item, worker = _assign(items, workers, per_item, random)
    if offered is None or offered >= labels:
        answers = _answers("labels", items, workers, item, worker, crowd.tick(worker, true[item]))
        return Simulation(answers, true, crowd, cluster)
    rows, places = np.nonzero(np.arange(offered) < offered - np.diff(true.indptr)[:, None])
    offers = true + _marks(rows, _distinct(items, labels, offered, random)[rows, places], true.shape)
    answers = _answers("labels", items, workers, item, worker, crowd.tick(worker, true[item], offers[item]))
    return Simulation(replace(answers, offers=offers, offer=item), true, crowd, cluster)


def with_spammers(answers: Answers, share: float = 0.4, seed: int = 0) -> Answers:
    """Adds answers, spread at random over the items, until spammers have given `share` of all.

    Half the spammers are uniform and half random. Each is about as busy as the average worker,
    and they come last in `workers`.
    """
    if not 0 <= share < 1:
        raise InputError("the spammers' share of the answers must be from 0 to below 1")
    added = round(len(answers) * share / (1 - share))
    if not added:
        return answers
    random = np.random.default_rng(seed)
    # Copying a random answer's item also gives the spammer the same labels to choose from.
    _, model = np.unique(answers.item, return_index=True)
    count = max(2, round(len(answers.workers) * added / len(answers)), -(-added // len(model)))
    crowd = Crowd.of(count, SPAMMERS, random)
    pairs = random.choice(len(model) * count, size=added, replace=False)
    like, spammer = model[pairs // count], (pairs % count).astype(np.int32)
    labels, unseen = len(answers.labels), np.zeros(added, dtype=np.int32)
    offer = None if answers.offer is None else answers.offer[like]
    if answers.kind == "category":
        ticked = _one_hot(crowd.choose(spammer, unseen, labels), labels)
    else:
        shown = None if answers.offers is None else answers.offers[offer]
        ticked = crowd.tick(spammer, csr_array((added, labels), dtype=bool), shown)
    taken = set(answers.workers)
    names = [name for name in _names("spammer", count + len(taken)) if name not in taken][:count]
    return replace(
        answers,
        workers=[*answers.workers, *names],
        item=np.concatenate([answers.item, answers.item[like]]),
        worker=np.concatenate([answers.worker, spammer + len(answers.workers)]),
        ticked=csr_array(vstack([answers.ticked, ticked], format="csr")),
        features=tuple(
            replace(old, value=np.append(old.value, crowd.choose(spammer, unseen, len(old.options))))
            for old in answers.features
        ),
        offer=None if answers.offer is None or offer is None else np.append(answers.offer, offer),
    )


def _check(items: int, workers: int, labels: int, per_item: int, skew: float, seed: int) -> None:
    if seed < 0 or not skew >= 0:
        raise InputError("the seed and the skew must be at least 0")
    if min(items, workers, per_item) < 1 or labels < 2:
        raise InputError("a simulation needs an item, a worker, an answer per item and two labels")
    if per_item > workers:
        raise InputError(f"{workers} workers cannot give {per_item} answers per item")


def _shares(count: int, skew: float) -> Floats:
    weights = np.arange(1.0, count + 1) ** -skew
    return weights / weights.sum()


def _names(prefix: str, count: int) -> list[str]:
    width = len(str(count))
    return [f"{prefix}{number:0{width}}" for number in range(1, count + 1)]


def _distinct(rows: int, choices: int, count: int, random: np.random.Generator) -> Codes:
    """Per row, `count` different numbers below `choices`, in random order."""
    if count * count > choices:
        return np.argsort(random.random((rows, choices), dtype=np.float32))[:, :count].astype(np.int32)
    drawn = random.integers(choices, size=(rows, count), dtype=np.int32)
    unchecked = np.arange(rows)
    while len(unchecked):
        unchecked = unchecked[(np.diff(np.sort(drawn[unchecked])) == 0).any(axis=1)]
        drawn[unchecked] = random.integers(choices, size=(len(unchecked), count), dtype=np.int32)
    return drawn


def _assign(items: int, workers: int, per_item: int, random: np.random.Generator) -> tuple[Codes, Codes]:
    item = np.repeat(np.arange(items, dtype=np.int32), per_item)
    return item, _distinct(items, workers, per_item, random).ravel()


def _marks(rows: Integers, columns: Integers, shape: tuple[int, int]) -> csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return csr_array((np.ones(len(rows), dtype=bool), places), shape=shape)


def _one_hot(codes: Codes, labels: int) -> csr_array:
    starts = np.arange(len(codes) + 1, dtype=np.int32)
    return csr_array((np.ones(len(codes), dtype=bool), codes, starts), shape=(len(codes), labels))


def _answers(kind: Kind, items: int, workers: int, item: Codes, worker: Codes, ticked: csr_array) -> Answers:
    labels = _names("label", ticked.shape[1])
    return Answers(kind, _names("item", items), _names("worker", workers), labels, item, worker, ticked)
