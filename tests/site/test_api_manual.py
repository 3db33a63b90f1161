"""The examples of docs/api.md, against a real site."""

import os
import subprocess
import sys

from tests.support.receiving import Receiver, example_with, is_genuine
from tests.support.running import RunningSite, wait_for


def test_the_example_labels_a_project(site):
    token = site.command("adduser", "reader-of-the-manual", "--role", "requester", "--token")
    environment = os.environ | {"CROWDSITE_URL": site.address, "CROWDSITE_TOKEN": token, "NO_PROXY": "*"}
    command = [sys.executable, "-c", example_with("import requests")]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    link, *results = done.stdout.splitlines()
    assert f"{site.address}/join/" in link
    assert [line.split()[:2] for line in results] == [["a", "happy"], ["b", "sad"]]


def test_a_finished_project_is_reported_while_other_receivers_hang(tmp_path):
    allowing = {"CROWDSITE_WEBHOOK_NETWORKS": "127.0.0.1"}
    with RunningSite(tmp_path, environment=allowing) as site, Receiver() as good, Receiver() as slow:
        api, slow.drips = site.api("ann", "requester"), True
        questions = [{"name": "mood", "kind": "category", "options": ["happy", "sad"]}]
        made = api.post("projects/", json={"name": "Moods", "questions": questions, "max_answers": 1}).json()
        here = f"projects/{made['id']}/"
        for receiver in [slow] * 4 + [good]:
            hook = api.post(
                f"{here}webhooks/", json={"url": f"http://127.0.0.1:{receiver.server_port}/"}
            ).json()
            api.post(f"{here}webhooks/{hook['id']}/ping/")
        wait_for(lambda: len(slow.received) == 4)
        api.post(f"{here}items/", json=[{"text": "Loved it"}])
        api.post(f"{here}publish/")
        [item] = api.post(f"{here}next/").json()["items"]
        api.post(f"{here}answers/", json={"item": item["id"], "values": {"mood": "happy"}})
        [end] = wait_for(lambda: good.messages("project.finished"))
    assert end["data"]["project"] == {"id": made["id"], "name": "Moods"}
    assert all(is_genuine(hook["secret"], headers, body) for _, headers, body in good.received)
