"""The GLAF paper's simulated experiments, where features follow the category 95% of the time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aggregation import Consensus, fit, simulate
from aggregation.simulate import Simulation
from benchmarks._categories import accuracy, print_table

SEEDS = range(5)
# A name, and the method and the features that it runs with.
MODELS = {name: (name, ()) for name in ("vote", "dawid-skene", "one-coin", "fast-ds", "glad")} | {
    "GLA": ("glaf-paper", ()),
    "GLA(f1)": ("glaf-paper", (0,)),
    "GLA(f2)": ("glaf-paper", (1,)),
    "glaf-paper": ("glaf-paper", (0, 1)),
    "glaf, no features": ("glaf", ()),
    "glaf": ("glaf", (0, 1)),
}


def run(datasets: Path | None, output: Path) -> None:
    figure = Figure(figsize=(13, 10), layout="constrained")
    redundancy, workload, recovery, curves = figure.subplots(2, 2).ravel()
    _sweep(
        redundancy,
        "Answers per item",
        (2, 3, 5, 7, 10),
        lambda n, seed: simulate.categories(per_item=n, seed=seed),
    )
    _sweep(
        workload,
        "Items per worker, at five answers per item",
        (10, 20, 30, 50, 100),
        lambda n, seed: simulate.categories(items=20 * n, per_item=5, seed=seed),
    )
    redundancy.legend(ncols=2, fontsize="small")
    _ability_recovery(recovery)
    _roc(curves)
    figure.savefig(output / "glaf_paper.png", dpi=110)
    print(f"Plots: {output / 'glaf_paper.png'}")


def _fit(name: str, simulation: Simulation) -> Consensus:
    method, features = MODELS[name]
    answers = simulation.answers
    return fit(replace(answers, features=tuple(answers.features[number] for number in features)), method)


def _style(name: str) -> dict[str, object]:
    number = list(MODELS).index(name)
    return {
        "label": name,
        "color": "black" if name == "glaf" else f"C{number}",
        "ls": "-" if MODELS[name][1] else "--",
    }


def _sweep(axes: Axes, title: str, values: Sequence[int], make: Callable[[int, int], Simulation]) -> None:
    crowds = [[make(value, seed) for seed in SEEDS] for value in values]
    rows = []
    for name in MODELS:
        scores = [np.mean([accuracy(_fit(name, each), each.truth) for each in group]) for group in crowds]
        axes.plot(values, scores, marker=".", **_style(name))
        rows.append([name, *scores])
    axes.set(xlabel=title, ylabel="Accuracy", xticks=values)
    print_table(f"{title}: accuracy, the mean of five seeds.", ["Model", *map(str, values)], rows)


def _ability_recovery(axes: Axes) -> None:
    sizes, rows = (3, 5, 7, 10, 15), []
    for name in ("GLA", "glaf-paper", "glaf"):
        means = []
        for workers in sizes:
            crowds = [simulate.categories(workers=workers, per_item=workers, seed=seed) for seed in range(20)]
            found = [[worker.quality for worker in _fit(name, each).workers.values()] for each in crowds]
            pairs = zip(found, (each.crowd.accuracy(4) for each in crowds), strict=True)
            means.append(np.mean([np.corrcoef(*pair)[0, 1] for pair in pairs]))
        axes.plot(sizes, means, marker=".", **_style(name))
        rows.append([name, *means])
    axes.set(xlabel="Workers, each with 1,000 items", ylabel="Correlation of estimated and planted accuracy")
    axes.legend(fontsize="small")
    title = "Workers: the correlation of estimated with planted accuracy, the mean of twenty seeds."
    print_table(title, ["Model", *map(str, sizes)], rows)


def _roc(axes: Axes) -> None:
    crowds, areas = [simulate.categories(per_item=3, seed=seed) for seed in SEEDS], {}
    true = np.concatenate([each.true.toarray().ravel() for each in crowds])
    for name in MODELS:
        chance = np.concatenate([_fit(name, each).posterior.ravel() for each in crowds])
        _, level = np.unique(-chance.round(9), return_inverse=True)
        hits, alarms = (np.r_[0, np.bincount(level, kind).cumsum() / kind.sum()] for kind in (true, ~true))
        axes.plot(alarms, hits, **_style(name))
        areas[name] = float(np.trapezoid(hits, alarms))
    axes.set(xlabel="False-alarm rate", ylabel="Hit rate", xlim=(0, 0.5), ylim=(0.5, 1))
    axes.set_title("Each category against the rest, three answers per item", fontsize="medium")
    print_table("Area under the ROC curve, at three answers per item.", list(areas), [list(areas.values())])
