"""Simulated workers answering through the API of a real site, and the audit of what it then holds."""

import csv
import http.client
import json
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from random import Random
from typing import Any

import psutil
import psycopg

from tests.support.running import RunningSite
from tests.support.servers import Postgres, Redis

PER_ITEM = 5
LABELS = [f"label {n}" for n in range(10)]
EMBEDDED = {"DATABASE_URL": "", "REDIS_URL": ""}


class Stack:
    """A site with the servers that it runs on. On SQLite, both are None."""

    def __init__(
        self, site: RunningSite, postgres: Postgres | None = None, redis: Redis | None = None
    ) -> None:
        self.site, self.postgres, self.redis = site, postgres, redis

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        file = Path(self.site.environment["CROWDSITE_DATA_DIR"], "crowdsite.sqlite3")
        connection = (
            psycopg.connect(self.postgres.url) if self.postgres else sqlite3.connect(file, timeout=30)
        )
        with closing(connection):
            return connection.execute(sql).fetchall()

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def processes(self, title: str = "") -> list[psutil.Process]:
        """Those of `crowdsite up` whose title has these words."""
        found, root = [], psutil.Process(self.site.process.pid)
        for process in [root, *root.children(recursive=True)]:
            try:
                if title in " ".join(process.cmdline()):
                    found.append(process)
            except psutil.NoSuchProcess:
                continue
        return found

    def cpu_seconds(self) -> float:
        """Of the site and its servers."""
        processes = self.processes()
        if self.postgres and self.redis:
            master = psutil.Process(self.postgres.pid)
            processes += [master, *master.children(), psutil.Process(self.redis.process.pid)]
        return sum(sum(process.cpu_times()[:4]) for process in processes if process.is_running())


@contextmanager
def running(database: str, folder: Path, disk: Path | None = None) -> Iterator[Stack]:
    """`disk` is where the database and the data folder go, if not in `folder`."""
    with ExitStack() as servers:
        environment = EMBEDDED | {"CROWDSITE_DATA_DIR": str((disk or folder) / "data")}
        postgres = redis = None
        if database == "PostgreSQL":
            postgres, redis = (
                servers.enter_context(Postgres(disk, durable=True)),
                servers.enter_context(Redis()),
            )
            environment |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        yield Stack(servers.enter_context(RunningSite(folder, environment=environment)), postgres, redis)


class Crowd:
    """Each worker sends a request again until it is answered, as the labelling page does."""

    def __init__(self, stack: Stack, *, workers: int, items: int, pause: float = 0) -> None:
        self.stack, self.pause, site = stack, pause, stack.site
        self.owner = site.api("owner", "requester")
        questions = [{"name": "kind", "kind": "category", "options": LABELS}]
        settings = {"min_answers": PER_ITEM, "max_answers": PER_ITEM, "auto_pause": False}
        made = self._post("projects/", {"name": "Load", "questions": questions} | settings)
        self.project = f"projects/{made.json()['id']}"
        for first in range(0, items, 10_000):
            numbers = range(first, min(first + 10_000, items))
            self._post(f"{self.project}/items/", [{"ref": str(n), "text": str(n)} for n in numbers])
        names = [f"worker{n}" for n in range(workers)]
        self.tokens = {
            name: api.headers["Authorization"] for name, api in zip(names, site.apis(names), strict=True)
        }
        for name in names:
            self._post(f"{self.project}/members/", {"username": name, "role": "worker"})
        self._post(f"{self.project}/publish/", {})
        self.acknowledged: dict[tuple[str, str], str] = {}
        self.waits: list[float] = []
        self.last_sent = 0.0  # when the latest acknowledged request left
        self.errors: Counter[str] = Counter()
        self.broken: list[str] = []
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._work, args=(name,), daemon=True) for name in names]

    def __enter__(self) -> "Crowd":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(60)

    @property
    def working(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def table(self, name: str) -> list[dict[str, str]]:
        reply = self.owner.get(f"{self.project}/{name}.csv", headers={"Connection": "close"})
        reply.raise_for_status()
        return list(csv.DictReader(reply.content.decode("utf-8-sig").splitlines()))

    def audit(self) -> dict[str, int]:
        """Counts of what must never happen. For after the workers have stopped."""
        rows = self.table("answers")
        stored = {(row["item"], row["worker"]): row["label"] for row in rows}
        miscounted = self.stack.value(
            "SELECT COUNT(*) FROM projects_item i"
            " WHERE answered <> (SELECT COUNT(*) FROM labeling_answer WHERE item_id = i.id)"
            " OR leased <> (SELECT COUNT(*) FROM labeling_lease WHERE item_id = i.id AND held)"
        )
        return {
            "lost": sum(stored.get(pair) != label for pair, label in self.acknowledged.items()),
            "doubled": len(rows) - len(stored),
            "overfilled": sum(count > PER_ITEM for count in Counter(row["item"] for row in rows).values()),
            "miscounted": miscounted,
            "refused": len(self.broken),
        }

    def _post(self, path: str, body: object) -> Any:
        reply = self.owner.post(path, json=body)
        assert reply.ok, reply.text
        return reply

    def _work(self, name: str) -> None:
        random, hand = Random(name), {"items": [], "state": "waiting"}
        with closing(http.client.HTTPConnection("127.0.0.1", self.stack.site.port, timeout=120)) as line:
            while hand and hand["state"] != "done" and not self._stopping.is_set():
                if not hand["items"]:
                    hand = self._send(line, name, "next/", {})
                    time.sleep(0 if hand and hand["items"] else 0.5)
                    continue
                item, started = hand["items"][0], time.monotonic()
                right = LABELS[int(item["text"]) % len(LABELS)]
                label = right if random.random() < 0.8 else random.choice(LABELS)
                if hand := self._send(
                    line, name, "answers/", {"item": item["id"], "values": {"kind": label}}
                ):
                    self.acknowledged[item["text"], name] = label
                    self.waits.append(time.monotonic() - started)
                    time.sleep(self.pause)

    def _send(self, line: http.client.HTTPConnection, name: str, path: str, body: object) -> Any:
        headers = {"Authorization": self.tokens[name], "Content-Type": "application/json"}
        while not self._stopping.is_set():
            sent = time.monotonic()
            try:
                line.request("POST", f"/api/v1/{self.project}/{path}", json.dumps(body).encode(), headers)
                reply = line.getresponse()
                text = reply.read()
            except (OSError, http.client.HTTPException):
                self.errors["no reply"] += 1
                line.close()
            else:
                if reply.status < 300:
                    self.last_sent = max(self.last_sent, sent if path == "answers/" else 0)
                    return json.loads(text)
                if reply.status < 500:
                    self.broken.append(f"{reply.status} {text!r}")
                    return None
                self.errors[str(reply.status)] += 1
            time.sleep(0.1)
        return None
