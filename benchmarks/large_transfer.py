"""Many answers in and out of a running site, while a worker labels in another project.

Memory is the rise in a process's peak resident size, which Linux reports. The import runs in a process of
its own, so that the fits that follow it do not count. CROWDSITE_BENCH_ANSWERS sets the sizes.
"""

import json
import os
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.running import Api, RunningSite

SIZES = [int(size) for size in os.environ.get("CROWDSITE_BENCH_ANSWERS", "100000,1000000").split(",")]
LABELS = [f"breed {number}" for number in range(20)]
QUESTIONS = [{"name": "breed", "kind": "category", "options": LABELS}]

MEASURED = """
import json, time
from django.core.files import File
from crowdsite.projects.models import Project
from crowdsite.transfer import tasks, uploads
from crowdsite.transfer.exporting.downloads import download

def peak():
    return int(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]) / 1024

project = Project.objects.get(pk={project})
before, cpu, start = peak(), time.process_time(), time.monotonic()
{work}
print(json.dumps([rows, time.monotonic() - start, time.process_time() - cpu, peak() - before]))
"""
IMPORT = """
file = File(open({path!r}, "rb"))
job = uploads.open_import(project=project, kind="answers", by=project.owner, files=[file])
uploads.start(job, send=False)
tasks.run_import(job.pk)
job.refresh_from_db()
rows = job.added
"""
EXPORT = """
response = download(project=project, name="answers", format="csv", params={}, by=project.owner)
rows = sum(chunk.count(b"\\n") for chunk in response) - 1
"""


def run(datasets: Path | None, output: Path) -> None:
    print("| Answers | Step | Seconds | CPU seconds | Memory, MB | Labelled | Median, ms | Slowest, ms |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, RunningSite(folder) as site:
        owner, worker = site.apis(["owner", "worker"], "requester")
        live = _project(owner)
        owner.post(f"projects/{live}/items/", json=[{"text": f"Text {n}"} for n in range(20_000)])
        owner.post(f"projects/{live}/members/", json={"username": "worker"}).raise_for_status()
        owner.post(f"projects/{live}/publish/").raise_for_status()
        for size in SIZES:
            project, path = _project(owner), Path(folder) / "answers.csv"
            _write_answers(path, size)
            for step, work in (("Import", IMPORT.format(path=str(path))), ("Export", EXPORT)):
                with _labelling(worker, live) as waits:
                    rows, seconds, cpu, memory = json.loads(
                        site.python(MEASURED.format(project=project, work=work))
                    )
                assert rows == size, f"{step}: {rows} of {size} answers"
                cells = [
                    f"{size:,}",
                    step,
                    f"{seconds:.1f}",
                    f"{cpu:.1f}",
                    f"{memory:.0f}",
                    f"{len(waits):,}",
                ]
                cells += [f"{1000 * wait:.0f}" for wait in (statistics.median(waits), max(waits))]
                print(f"| {' | '.join(cells)} |", flush=True)


def _project(owner: Api) -> int:
    settings = {"name": "Dogs", "questions": QUESTIONS, "auto_pause": False}
    return int(owner.post("projects/", json=settings).json()["id"])


def _write_answers(path: Path, size: int) -> None:
    """Five simulated answers per item, four in five of them right."""
    draw = random.Random(0)
    with path.open("w") as file:
        file.write("item,worker,label\n")
        for item in range(size // 5):
            for worker in draw.sample(range(2000), 5):
                label = LABELS[item % len(LABELS)] if draw.random() < 0.8 else draw.choice(LABELS)
                file.write(f"item-{item},worker-{worker},{label}\n")


@contextmanager
def _labelling(worker: Api, project: int) -> Iterator[list[float]]:
    """Gives the seconds that each answer took. Every one must be accepted."""
    waits: list[float] = []
    refused: list[str] = []
    stop = threading.Event()

    def label() -> None:
        items = worker.post(f"projects/{project}/next/").json()["items"]
        while items and not stop.wait(0.1):
            start, body = time.monotonic(), {"item": items[0]["id"], "values": {"breed": LABELS[0]}}
            reply = worker.post(f"projects/{project}/answers/", json=body)
            waits.append(time.monotonic() - start)
            if reply.status_code != 201:
                refused.append(reply.text)
                return
            items = reply.json()["items"]

    thread = threading.Thread(target=label)
    thread.start()
    try:
        yield waits
    finally:
        stop.set()
        thread.join()
    assert not refused, refused
