"""Installs the package alone, as a user does, and runs it outside the checkout.

The tests' own environment holds many more packages, and would hide one that is not declared.
Usage: python -m tests.operations.fresh_install [WHEEL or git+file://… address]
"""

import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import requests

from tests.support.running import RunningSite, wait_for

ROOT = Path(__file__).parents[2]
PAGES = ["/", "/projects/1/", "/projects/1/work/", "/projects/2/workers/", "/admin/", "/api/v1/docs/"]


def check(folder, source):
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / "bin"
    subprocess.check_call([programs / "pip", "install", "--quiet", "-c", ROOT / "constraints.txt", source])
    with RunningSite(folder / "site", "--demo", program=[programs / "crowdsite"]) as site:
        browser = requests.Session()
        browser.trust_env = False

        def get(path):
            reply = browser.get(site.address + path, timeout=60)
            assert reply.ok, f"{path}: {reply.status_code}\n{site.output}"
            return reply

        get(re.search(r"admin\W+http://[^/]+(\S+)", site.output)[1])
        for path in PAGES:
            for asset in re.findall(r'"(/static/[^"]+)"', get(path).text):
                get(asset)
        get("/api/v1/openapi.json")
        admin = site.api("installer", "admin")
        for format in ("csv", "xlsx", "parquet"):
            file = folder / f"answers.{format}"
            file.write_bytes(get(f"/api/v1/projects/1/answers.{format}").content)
            assert site.command("aggregate", str(file)).startswith("item,label,confidence")
        job = (
            f"imports/{admin.post('imports/', files={'files': (file.name, file.read_bytes())}).json()['id']}/"
        )
        project = wait_for(lambda: admin.get(job).json()["project"])
        wait_for(lambda: admin.get(f"projects/{project}/results.csv").text.count("\n") > 50)
    assert "Traceback" not in site.output, site.output


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch), sys.argv[1] if sys.argv[1:] else ROOT)
    print("A fresh install runs.")
