"""A small site with something of everything, and what it shows.

`python -m tests.operations.stored_site` stores this release's in tests/operations/releases. Make one for each
release and never change it: every later release must open them all.
"""

import csv
import json
import sys
import tempfile
from hashlib import sha256
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

import requests
from PIL import Image

from tests.support.running import Api, RunningSite, wait_for

RELEASES = Path(__file__).with_name("releases")
QUESTIONS = {
    "category": [
        {"name": "breed", "kind": "category", "options": ["Pug", "Husky"]},
        {"name": "hair", "kind": "feature", "options": ["Short", "Long"]},
    ],
    "labels": [{"name": "tags", "kind": "labels", "options": ["sky", "sün", "tree"]}],
}
VALUES = {"category": {"breed": "Pug", "hair": "Long"}, "labels": {"tags": ["sky", "sün"]}}
COLUMNS = {"item", "worker", "label", "labels", "feature:hair"}


def ok(reply):
    assert reply.ok, reply.text
    return reply


def picture(colour):
    file = BytesIO()
    Image.new("RGB", (40, 30), colour).save(file, "PNG")
    return file.getvalue()


def fill(site):
    """Returns what `assert_whole` needs, as plain JSON."""
    owner, workers = site.api("owner", "requester"), site.apis(["ann", "bob", "new"])
    projects, paths = {}, set()
    for kind, questions in QUESTIONS.items():
        body = {"name": kind, "questions": questions, "min_answers": 3, "max_answers": 3}
        projects[kind] = project = f"projects/{ok(owner.post('projects/', json=body)).json()['id']}"
        files = [("files", (f"{colour}.png", picture(colour))) for colour in ("red", "teal")]
        ok(owner.post(f"{project}/items/", files=files))
        ok(owner.post(f"{project}/items/", json=[{"ref": "text", "text": 'A "dog",\nin a park ☀'}]))
        for name in ("ann", "bob", "new"):
            ok(owner.post(f"{project}/members/", json={"username": name, "role": "worker"}))
        ok(owner.post(f"{project}/publish/"))
        for worker in workers[:2]:
            while held := ok(worker.post(f"{project}/next/")).json()["items"]:
                if path := held[0].get("image_url"):
                    paths.add(path)
                ok(worker.post(f"{project}/answers/", json={"item": held[0]["id"], "values": VALUES[kind]}))
    wait_for(lambda: all(len(table(owner, project, "results")) == 3 for project in projects.values()))
    return {
        "tokens": [api.headers["Authorization"].split()[1] for api in (owner, workers[2])],
        "projects": projects,
        "pictures": digests(site, "keeper", sorted(paths)),
        "tables": tables(owner, projects),
    }


def digests(site, name, paths):
    """Of pictures, as a new admin's browser gets them."""
    browser = requests.Session()
    browser.trust_env = False
    ok(browser.get(site.link(name, "admin")))
    replies = {path: ok(browser.get(site.address + path)) for path in paths}
    assert all(reply.headers["Content-Type"].startswith("image/") for reply in replies.values())
    return {path: sha256(reply.content).hexdigest() for path, reply in replies.items()}


def table(api, project, name):
    rows = csv.DictReader(ok(api.get(f"{project}/{name}.csv")).content.decode("utf-8-sig").splitlines())
    return sorted([row[column] for column in sorted(COLUMNS & row.keys())] for row in rows)


def tables(api, projects):
    return [table(api, projects[kind], name) for kind in sorted(projects) for name in ("answers", "results")]


def assert_whole(site, known):
    """Everything is there, and the work can go on."""
    owner, worker = (Api(site.address, token) for token in known["tokens"])
    assert tables(owner, known["projects"]) == known["tables"]
    assert len(known["pictures"]) == 4
    assert digests(site, "visitor", known["pictures"]) == known["pictures"]
    for kind, project in known["projects"].items():
        held = ok(worker.post(f"{project}/next/")).json()["items"]
        ok(worker.post(f"{project}/answers/", json={"item": held[0]["id"], "values": VALUES[kind]}))
        wait_for(lambda project=project: len(table(owner, project, "workers")) == 3)


if __name__ == "__main__":
    stored = RELEASES / f"{version('crowdsite')}.zip"
    RELEASES.mkdir(exist_ok=True)
    # With the key given from outside, the backup holds none.
    settings = {"CROWDSITE_SECRET_KEY": "only for making a stored site"}
    with tempfile.TemporaryDirectory() as folder, RunningSite(folder, environment=settings) as source:
        facts = fill(source)
        source.command("backup", str(stored))
    stored.with_suffix(".json").write_text(json.dumps(facts, indent=1) + "\n")
    print(stored, file=sys.stderr)
