"""GLAF: a category and its features, from workers of unknown skill who may share their mistakes.

Left alone, a model of confusions drifts toward any group of workers who err together. So workers are
counted against a truth that is partly the plain vote, and the result is pooled with a second, stiffer
view of the same answers: a vote weighted by each worker's squared error, as in BWA.
"""

from dataclasses import dataclass, replace

import numpy as np

from aggregation.answers import Answers
from aggregation.arrays import Arrays, Floats, normalize, row_max, softmax
from aggregation.calibration import calibrate, rescale
from aggregation.known import Known
from aggregation.models.ballots import Ballots, Confusions
from aggregation.models.base import Problem, Verdict, likeliest_category
from aggregation.models.category import CategoryModel
from aggregation.models.feature_links import Link
from aggregation.models.glaf_priors import feature_table
from aggregation.models.shared_errors import correlation, count_shared_errors
from aggregation.models.worker_model import WorkerModel
from aggregation.shards import Shard

# The plain vote's share of the truth that workers are counted against.
ANCHOR, FEATURE_ANCHOR = 0.3, 0.2
# The weighted vote's share of the result: a base, and more as workers' errors correlate.
POOL_BASE, POOL_SLOPE, POOL_MOST = 0.15, 2, 0.5
# The weight, in answers, of the prior on a worker's squared error.
ERROR_PRIOR = 5


@dataclass(frozen=True)
class Prepared:
    shard: Shard
    category: Confusions
    features: list[Confusions]


class GLAF(CategoryModel):
    learns_new_labels = True
    tol = 3e-4

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.category = WorkerModel("label", problem.workers, problem.labels)
        self.features = {
            number: WorkerModel(f"feature{number}", problem.workers, options)
            for number, options in enumerate(problem.features)
            if options > 1
        }
        self.axes = {"classes": ("label",), "errors": ("worker",), "dissent": (), "shared_errors": ()}
        self.axes |= self.category.axes
        self.accumulated = ("label.scores", "label.votes", "weighted")
        for feature in self.features.values():
            name = feature.question
            self.axes |= feature.axes | {f"{name}.table": ("label", name)}
            self.accumulated += (f"{name}.scores", f"{name}.votes")
            self.blended += (f"{name}.table",)

    def prepare(self, shard: Shard) -> Prepared:
        features = [feature.prepare(shard) for feature in self.features.values()]
        return Prepared(shard, self.category.prepare(shard), features)

    def local(self, shard: Prepared, previous: Arrays, parameters: Arrays) -> tuple[Arrays, Arrays]:
        view, ballots = shard.shard, shard.category.ballots
        posteriors: Arrays = {"heard": ballots.heard}
        links = self._links(shard, parameters, posteriors)
        if parameters:
            belief, plain, weighted = self._beliefs(shard, parameters, links, posteriors)
        else:
            plain = weighted = ballots.vote_shares
            belief = normalize(ballots.dense(plain, self.dtype))
        truth = view.clamp(_mix(ballots, belief, plain, ANCHOR * (ballots.heard > 0)))["posterior"]
        statistics = _count_errors(ballots, weighted)
        statistics |= count_shared_errors(ballots, belief, parameters.get("label.accuracy"))
        pool = np.clip(POOL_BASE + POOL_SLOPE * parameters.get("correlation", 0), 0, POOL_MOST)
        posteriors |= view.clamp(_mix(ballots, belief, weighted, pool * (ballots.heard > 1), out=belief))
        for feature, triples, link in zip(self.features.values(), shard.features, links, strict=True):
            statistics |= _count_feature(feature, triples, link, truth, posteriors)
        statistics["classes"] = (ballots.checkable.astype(self.dtype) @ truth).astype(np.float64)
        return posteriors, statistics | self.category.count(shard.category, truth)

    def update(self, statistics: Arrays, previous: Arrays) -> Arrays:
        parameters = self.category.update(statistics, previous) | {
            "prior": normalize(statistics["classes"] + 1)
        }
        for number, feature in self.features.items():
            hints = [(label, option) for which, label, option in self.problem.hints if which == number]
            name = f"{feature.question}.table"
            parameters |= feature.update(statistics, previous) | {
                f"{name}.rates": feature_table(statistics[name], hints)
            }
        answers = statistics["label.answers"]
        # Vote shares understate the error, since each answer is part of the shares it is held against.
        usual_error = (
            (statistics["dissent"] + 0.5) / (answers.sum() + 1) * 4 * (1 - 1 / max(self.problem.labels, 2))
        )
        parameters["weights"] = (answers + ERROR_PRIOR) / (statistics["errors"] + ERROR_PRIOR * usual_error)
        return parameters | {"correlation": correlation(statistics)}

    def conclude(self, answers: Answers, known: Known, posteriors: Arrays, parameters: Arrays) -> Verdict:
        calibrate(posteriors, known, float(parameters["correlation"]))
        features = {number: rescale(posteriors[each.question]) for number, each in self.features.items()}
        return replace(likeliest_category(posteriors["posterior"], answers.labels), features=features)

    def scores(self, prepared: Prepared, previous: Arrays, parameters: Arrays) -> Floats:
        scores = self.category.scores(prepared.category, parameters, self.dtype)
        for link in self._links(prepared, parameters, {}):
            scores += np.log(link.likelihood)
        return scores

    def _links(self, prepared: Prepared, parameters: Arrays, kept: Arrays) -> list[Link]:
        links, shard = [], prepared.shard
        for feature, triples in zip(self.features.values(), prepared.features, strict=True):
            name, ballots = feature.question, triples.ballots
            if parameters:
                scores, table = feature.scores(triples, parameters), parameters[f"{name}.table.rates"]
                kept |= shard.accumulate(f"{name}.scores", scores)
            else:
                scores = np.log(ballots.dense(ballots.votes) + 1e-3)
                table = np.full((self.problem.labels, feature.options), 1 / feature.options)
            if shard.online:
                kept[f"{name}.votes"] = ballots.dense(ballots.votes)
            links.append(Link(shard, name, scores, table.astype(self.dtype)))
        return links

    def _beliefs(
        self, prepared: Prepared, parameters: Arrays, links: list[Link], kept: Arrays
    ) -> tuple[Floats, Floats, Floats]:
        """The model's posterior, and per entry the shares of the plain and the weighted vote."""
        shard, ballots = prepared.shard, prepared.category.ballots
        scores = self.category.scores(prepared.category, parameters, self.dtype)
        kept |= shard.accumulate("label.scores", scores)
        plain, weighted = ballots.vote_shares, ballots.voters @ parameters["weights"]
        if shard.online:
            sums = ballots.dense(weighted, self.dtype) + shard.earlier("weighted")
            kept |= {"weighted": sums, "label.votes": ballots.dense(ballots.votes, self.dtype)}
            weighted = sums.ravel()[ballots.entries]
        if links:
            told = np.asarray(sum(np.log(link.likelihood) for link in links))
            scores += told
            # The votes hear the features too, or they would water down what the features add.
            support = np.exp(
                np.maximum(told.ravel()[ballots.entries] - row_max(told)[ballots.entry_item], -60)
            )
            plain, weighted = ballots.shares(plain * support), weighted * support
        scores += np.log(parameters["prior"]).astype(self.dtype)
        return softmax(scores), plain, ballots.shares(weighted)


def _mix(ballots: Ballots, belief: Floats, votes: Floats, share: Floats, out: Floats | None = None) -> Floats:
    """`belief`, with each item's `share` of it given over to `votes`, which are shares per entry."""
    mixed = np.multiply(belief, (1 - share).astype(belief.dtype)[:, None], out=out)
    np.add.at(
        mixed.ravel(), ballots.entries, (votes * share[ballots.entry_item]).astype(belief.dtype, copy=False)
    )
    return mixed


def _count_errors(ballots: Ballots, weighted: Floats) -> Arrays:
    """Each worker's squared distance from the weighted vote, and everyone's from the plain one."""
    shard, item = ballots.shard, ballots.entry_item
    length = ballots.sum_by_item(weighted * weighted)
    if shard.known.any():
        right = shard.true_label[item] == ballots.entries % ballots.options
        weighted, length = np.where(shard.known[item], right, weighted), np.where(shard.known, 1, length)
    errors = ballots.backed @ (((1 + length)[item] - 2 * weighted) * ballots.checkable_entries)
    dissent = len(ballots.item) - ballots.own_votes @ ballots.vote_shares
    return {"errors": errors.clip(min=0), "dissent": np.array(dissent)}


def _count_feature(
    feature: WorkerModel, triples: Confusions, link: Link, category: Floats, posteriors: Arrays
) -> Arrays:
    ballots, name = triples.ballots, feature.question
    told = ((posteriors["heard"] > 0) | ballots.shard.known) & ((ballots.heard > 0) | ballots.known)
    posteriors[name], table = link.infer(category, told)
    truth = _mix(ballots, posteriors[name], ballots.vote_shares, FEATURE_ANCHOR * ~ballots.known)
    return feature.count(triples, truth) | {f"{name}.table": table}
