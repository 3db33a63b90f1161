"""The site beside Label Studio: CPU per answer, answers per second, import, export, start and size.

LABEL_STUDIO_VENV names a virtual environment in which `label-studio` is installed.
"""

import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path
from random import Random
from typing import Any

import psutil
from packaging.requirements import Requirement

from benchmarks._label_studio import LabelStudio
from tests.support.running import Api, RunningSite, wait_for

ITEMS, PER_ITEM, CLIENTS, EXPORTED, SECONDS = 10_000, 5, 8, 20_000, 40
QUESTIONS = {
    "breed": [f"breed {n}" for n in range(59)],
    "hair": ["Short", "Long"],
    "size": ["Small", "Large"],
}
TEXTS = [f"A dog, number {n}" for n in range(ITEMS)]
ROWS = [
    ("Server CPU per answer, ms", "cpu", min),
    ("Answers per second, 8 clients", "rate", max),
    ("Import 10,000 items, s", "import", min),
    ("Export 20,000 answers, s", "export", min),
    ("Restart until ready, s", "restart", min),
    ("Memory after the load, MB", "memory", min),
    ("Installed size, MB", "size", min),
]


def run(datasets: Path | None, output: Path) -> None:
    if not os.environ.get("LABEL_STUDIO_VENV"):
        print("Skipped: set LABEL_STUDIO_VENV to an environment that has label-studio.")
        return
    with tempfile.TemporaryDirectory() as folder:
        ours = crowdsite(Path(folder, "ours"))
        theirs = label_studio(Path(os.environ["LABEL_STUDIO_VENV"]), Path(folder, "theirs"))
    print("| | Crowdsite | Label Studio | Advantage |\n|---|--:|--:|--:|")
    for title, key, better in ROWS:
        ratio = theirs[key] / ours[key] if better is min else ours[key] / theirs[key]
        print(f"| {title} | {ours[key]:.4g} | {theirs[key]:.4g} | {ratio:.1f}x |")


def answer_to(text: str, random: Random) -> dict[str, str]:
    """A simulated worker, who is right four times in five."""
    number = int(text.rsplit(maxsplit=1)[1])
    return {
        name: options[number % 59 % len(options)] if random.random() < 0.8 else random.choice(options)
        for name, options in QUESTIONS.items()
    }


def crowdsite(folder: Path) -> dict[str, float]:
    found = {"size": installed_megabytes("crowdsite")}
    with RunningSite(folder) as site:
        owner, names = site.api("owner", "requester"), [f"worker{n}" for n in range(CLIENTS)]
        workers = site.apis(names)

        def new_project() -> str:
            questions = [
                {"name": name, "kind": "category" if name == "breed" else "feature", "options": options}
                for name, options in QUESTIONS.items()
            ]
            limits = {"min_answers": PER_ITEM, "max_answers": PER_ITEM}
            reply = ok(owner.post("projects/", json={"name": "Dogs", "questions": questions} | limits))
            return f"projects/{reply.json()['id']}"

        project, items = new_project(), [{"ref": text, "text": text} for text in TEXTS]
        found["import"] = timed(lambda: ok(owner.post(f"{project}/items/", json=items)))
        for name in names:
            ok(owner.post(f"{project}/members/", json={"username": name, "role": "worker"}))
        ok(owner.post(f"{project}/publish/"))

        def label(api: Api, until: float) -> int:
            random, count = Random(), 0
            held = ok(api.post(f"{project}/next/")).json()["items"]
            while held and time.monotonic() < until:
                body = {"item": held[0]["id"], "values": answer_to(held[0]["text"], random)}
                held, count = ok(api.post(f"{project}/answers/", json=body)).json()["items"], count + 1
            return count

        found |= load(site.process.pid, label, workers)
        assert ok(owner.get(f"{project}/results.csv")).text.count("\n") > 100, "aggregation was not running"

        project, random = new_project(), Random(0)
        lines = [
            f'"{text}",{worker},{",".join(answer_to(text, random).values())}'
            for text in TEXTS
            for worker in "ab"
        ]
        table = "\n".join(["item,worker,label,feature:hair,feature:size", *lines])
        ok(owner.post(f"{project}/imports/", {"add_labels": True}, files={"files": ("answers.csv", table)}))
        wait_for(lambda: ok(owner.get(f"{project}/results.csv")).text.count("\n") > ITEMS, 120)
        wait_for(lambda: ok(owner.get(f"{project}/answers.csv")).text.count("\n") > EXPORTED)
        found["export"] = timed(lambda: ok(owner.get(f"{project}/answers.csv")))
    started = time.monotonic()
    with RunningSite(folder):
        return found | {"restart": time.monotonic() - started}


def label_studio(environment: Path, folder: Path) -> dict[str, float]:
    files = (path for path in environment.glob("lib/*/site-packages/**/*") if path.is_file())
    found = {"size": sum(path.stat().st_size for path in files) / 1e6}
    choices = "".join(
        f'<Choices name="{name}" toName="text">'
        + "".join(f'<Choice value="{option}"/>' for option in options)
        + "</Choices>"
        for name, options in QUESTIONS.items()
    )

    def result(text: str, random: Random) -> list[dict[str, Any]]:
        return [
            {"from_name": name, "to_name": "text", "type": "choices", "value": {"choices": [value]}}
            for name, value in answer_to(text, random).items()
        ]

    peer = LabelStudio(environment, folder)
    with peer:
        owner, api = peer.session(), f"{peer.address}/api"

        def new_project() -> str:
            config = f'<View><Text name="text" value="$text"/>{choices}</View>'
            body = {"title": "Dogs", "label_config": config, "maximum_annotations": PER_ITEM}
            return f"{api}/projects/{ok(owner.post(f'{api}/projects/', json=body)).json()['id']}"

        project, tasks = new_project(), [{"text": text} for text in TEXTS]
        found["import"] = timed(lambda: ok(owner.post(f"{project}/import", json=tasks)))

        def label(session: Any, until: float) -> int:
            random, count = Random(), 0
            while time.monotonic() < until:
                # A try that fails on a locked database counts as cost, not as an answer.
                if (reply := session.get(f"{project}/next/")).ok:
                    task = reply.json()
                    body = {"result": result(task["data"]["text"], random)}
                    count += session.post(f"{api}/tasks/{task['id']}/annotations/", json=body).ok
            return count

        found |= load(peer.process.pid, label, [peer.session(t) for t in peer.worker_tokens(CLIENTS)])

        project, random = new_project(), Random(0)
        answered = [
            {"data": {"text": text}, "annotations": [{"result": result(text, random)} for _ in range(2)]}
            for text in TEXTS
        ]
        ok(owner.post(f"{project}/import", json=answered))
        found["export"] = min(
            timed(lambda kind=kind: ok(owner.get(f"{project}/export", params={"exportType": kind})))
            for kind in ("CSV", "JSON")
        )
    with peer:
        return found | {"restart": peer.seconds_to_start}


def load(pid: int, label: Callable[[Any, float], int], clients: list[Any]) -> dict[str, float]:
    """Clients with no think time. The CPU is that of every process under `pid`."""
    root = psutil.Process(pid)

    def cpu() -> float:
        return sum(sum(process.cpu_times()[:4]) for process in [root, *root.children(recursive=True)])

    before, started = cpu(), time.monotonic()
    with ThreadPoolExecutor(len(clients)) as pool:
        answers = sum(pool.map(lambda client: label(client, started + SECONDS), clients))
    seconds, used = time.monotonic() - started, cpu() - before
    memory = sum(process.memory_full_info().pss for process in [root, *root.children(recursive=True)])
    return {"cpu": 1000 * used / answers, "rate": answers / seconds, "memory": memory / 1e6}


def installed_megabytes(name: str) -> float:
    """The files of a distribution and of all that it needs."""
    seen, sizes, waiting = set(), {}, [Requirement(name)]
    while waiting:
        wanted = waiting.pop()
        if (key := (wanted.name, frozenset(wanted.extras))) not in seen:
            seen.add(key)
            found = distribution(wanted.name)
            sizes |= {
                p: p.stat().st_size for file in found.files or [] if (p := Path(file.locate())).is_file()
            }
            for needed in map(Requirement, found.requires or []):
                if not needed.marker or any(
                    needed.marker.evaluate({"extra": e}) for e in {"", *wanted.extras}
                ):
                    waiting.append(needed)
    return sum(sizes.values()) / 1e6


def timed(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


def ok(reply: Any) -> Any:
    assert reply.ok, f"{reply.url}: {reply.status_code} {reply.text[:300]}"
    return reply
