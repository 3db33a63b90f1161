"""GLAF as published (Fang et al.), with its equations repaired. Without features it is the paper's GLA."""

from dataclasses import dataclass, replace

import numpy as np

from aggregation.answers import Answers
from aggregation.arrays import Arrays, Floats, normalize, softmax
from aggregation.known import Known
from aggregation.models.ballots import Ballots
from aggregation.models.base import Problem, Verdict
from aggregation.models.category import CategoryModel
from aggregation.models.feature_links import Link
from aggregation.models.weighted_vote import ability, count_right
from aggregation.shards import Shard

SMOOTHING = 0.1  # the paper's α


@dataclass(frozen=True)
class Prepared:
    shard: Shard
    ballots: dict[str, Ballots]


class GLAFPaper(CategoryModel):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.features = {f"feature{n}": options for n, options in enumerate(problem.features) if options > 1}
        self.questions = {"label": problem.labels} | self.features
        self.axes = {f"{name}.right": ("worker",) for name in self.questions}
        self.axes |= {f"{name}.table": ("label", name) for name in self.features}
        self.accumulated = tuple(f"{name}.scores" for name in self.questions)
        self.blended = tuple(f"{name}.table" for name in self.features)

    def start(self, answers: Answers, known: Known) -> Arrays:
        abilities = {f"{name}.ability": np.ones(self.problem.workers) for name in self.questions}
        shapes = {name: (self.problem.labels, options) for name, options in self.features.items()}
        return abilities | {f"{name}.rates": normalize(np.ones(shape)) for name, shape in shapes.items()}

    def prepare(self, shard: Shard) -> Prepared:
        workers = self.problem.workers
        return Prepared(shard, {name: Ballots(shard, name, workers, n) for name, n in self.questions.items()})

    def local(self, shard: Prepared, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        scores, links, posteriors = self._expect(shard, parameters)
        posteriors |= shard.shard.clamp(softmax(scores))
        statistics = {"label.right": count_right(shard.ballots["label"], posteriors["posterior"])}
        for name, link in links.items():
            told = (shard.ballots[name].per_item > 0) | (link.known >= 0)
            posteriors[name], statistics[f"{name}.table"] = link.infer(posteriors["posterior"], told)
            statistics[f"{name}.right"] = count_right(shard.ballots[name], posteriors[name])
        return posteriors, statistics

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        return {
            f"{name}.ability": ability(statistics[f"{name}.right"], options, SMOOTHING)
            for name, options in self.questions.items()
        } | {f"{name}.rates": normalize(statistics[f"{name}.table"] + 1e-9) for name in self.features}

    def conclude(self, answers: Answers, known: Known, posteriors: Arrays, parameters: Arrays) -> Verdict:
        features = {int(name.removeprefix("feature")): posteriors[name] for name in self.features}
        return replace(super().conclude(answers, known, posteriors, parameters), features=features)

    def scores(self, prepared: Prepared, previous: Arrays, parameters: Arrays) -> Floats:
        return self._expect(prepared, parameters)[0]

    def _expect(self, prepared: Prepared, parameters: Arrays) -> tuple[Floats, dict[str, Link], Arrays]:
        """Eq. 7 in logarithms, each feature's link, and the sums that online learning keeps."""
        shard, sums, kept = prepared.shard, Arrays(), Arrays()
        for name, ballots in prepared.ballots.items():
            sums[name] = ballots.weighted_votes(parameters[f"{name}.ability"][ballots.worker])
            kept |= shard.accumulate(f"{name}.scores", sums[name])
        scores: Floats = sums["label"].astype(self.dtype, copy=False)
        links = {name: Link(shard, name, sums[name], parameters[f"{name}.rates"]) for name in self.features}
        for link in links.values():
            scores += np.log(link.likelihood)
        return scores, links, kept
