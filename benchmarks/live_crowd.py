"""A simulated crowd finishes a project of each kind over HTTP, against the site's real worker and beat."""

import csv
import io
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any

from aggregation import fit, simulate
from aggregation.policy import score_answer
from tests.support.running import Api, RunningSite

ITEMS, WORKERS, VOTERS, SEEDS = 600, 30, 5, (1, 2, 3)
THINKING_SECONDS, LONGEST_SECONDS = 0.5, 600


def run(datasets: Path | None, output: Path) -> None:
    print("| Kind | Settings | Seed | Answers per item | Score | Vote of 5 | Spammers paused | Others too |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, RunningSite(folder) as site:
        owner = site.api("owner", "requester")
        workers = site.apis([f"simulated-{number}" for number in range(WORKERS)])
        for make in (simulate.categories, simulate.label_sets):
            for seed in SEEDS:
                for title, settings in [("half budget", {"budget": ITEMS * VOTERS // 2}), ("default", {})]:
                    planted = make(ITEMS, WORKERS, 10, VOTERS, mix=simulate.CPA_MIX, seed=seed)
                    spent, labels, paused = collect(owner, workers, planted, settings)
                    voted, spammer = fit(planted.answers, "vote").labels, planted.crowd.spammer
                    print(
                        f"| {planted.answers.kind} | {title} | {seed} | {spent / ITEMS:.2f}"
                        f" | {mean_score(planted, labels):.3f} | {mean_score(planted, voted):.3f}"
                        f" | {spammer[paused].sum()} of {spammer.sum()} | {(~spammer[paused]).sum()} |",
                        flush=True,
                    )


def collect(
    owner: Api, workers: list[Api], planted: simulate.Simulation, settings: dict[str, Any]
) -> tuple[int, dict[str, Any], list[int]]:
    """Returns the answers spent, the results, and who was paused. Only the workers ever see the truth."""
    answers, truth = planted.answers, planted.truth
    questions = [{"name": "main", "kind": answers.kind, "options": answers.labels}]
    questions += [{"name": f.name, "kind": "feature", "options": f.options} for f in answers.features]
    created = owner.post("projects/", json={"name": "Simulated", "questions": questions} | settings)
    project, place = f"projects/{created.json()['id']}", {item: n for n, item in enumerate(answers.items)}
    owner.post(f"{project}/items/", json=[{"ref": item, "text": item} for item in answers.items])
    for number in range(len(workers)):
        owner.post(f"{project}/members/", json={"username": f"simulated-{number}"})
    owner.post(f"{project}/publish/").raise_for_status()

    def values(worker: int, item: str) -> dict[str, Any]:
        if answers.kind == "labels":
            return {"main": planted.crowd.answer_set(worker, truth[item], answers.labels)}
        given = {"main": planted.crowd.answer(worker, str(truth[item]), answers.labels)}
        for feature in answers.features:
            right = feature.options[planted.true_features[feature.name][place[item]]]
            given[feature.name] = planted.crowd.answer(worker, right, feature.options, feature=True)
        return given

    def work(worker: int) -> dict[str, Any]:
        api, deadline = workers[worker], time.monotonic() + LONGEST_SECONDS
        reply = api.post(f"{project}/next/").json()
        while reply["state"] in ("working", "waiting") and time.monotonic() < deadline:
            time.sleep(THINKING_SECONDS)
            if reply["items"]:
                item = reply["items"][0]
                body = {"item": item["id"], "values": values(worker, item["text"])}
                reply = api.post(f"{project}/answers/", json=body).json()
            else:
                reply = api.post(f"{project}/next/").json()
        assert reply["state"] in ("done", "budget", "paused"), "the project did not finish"
        return reply

    with ThreadPoolExecutor(len(workers)) as pool:
        ends = list(pool.map(work, range(len(workers))))
    time.sleep(15)  # the last answers' run
    rows = csv.DictReader(io.StringIO(owner.get(f"{project}/results.csv").text))
    labels = {
        row["item"]: row["label"]
        if answers.kind == "category"
        else list(filter(None, row["labels"].split("|")))
        for row in rows
    }
    return (
        sum(end["answered"] for end in ends),
        labels,
        [n for n, end in enumerate(ends) if end["state"] == "paused"],
    )


def mean_score(planted: simulate.Simulation, labels: dict[str, Any]) -> float:
    return fmean(
        score_answer(planted.answers.kind, labels.get(item), right) for item, right in planted.truth.items()
    )
