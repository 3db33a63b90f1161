import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from zipfile import ZipFile

import boto3
import pytest
import requests

from tests.operations.stored_site import RELEASES, assert_whole, fill
from tests.operations.test_up import EMBEDDED, refusal
from tests.support.running import RunningSite, wait_for
from tests.support.servers import free_port, new_database


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A backup of a running site on SQLite, and what it showed."""
    folder = tmp_path_factory.mktemp("source")
    with RunningSite(folder, environment=EMBEDDED) as site:
        known = fill(site)
        file = folder / site.command("backup")
        assert "already using" in refusal(site, "restore", str(file))
    assert "already has users" in refusal(site, "restore", str(file))
    assert file.stat().st_mode & 0o077 == 0
    return file, known


def changed(file, target, **entries):
    with ZipFile(file) as old, ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, entries.get(name) or old.read(name))
    return str(target)


def contents(file, folder):
    with (
        ZipFile(file) as archive,
        closing(sqlite3.connect(archive.extract("database.sqlite3", folder))) as copy,
    ):
        names = [name for (name,) in copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]

        def plain(cell):  # PostgreSQL puts JSON's keys in an order of its own
            return json.dumps(json.loads(cell), sort_keys=True) if str(cell).startswith('{"') else str(cell)

        rows = {
            name: sorted([plain(cell) for cell in row] for row in copy.execute(f"SELECT * FROM {name}"))
            for name in names
            if name not in ("django_migrations", "sqlite_sequence")
        }
        last_ids = dict(
            copy.execute("SELECT name, seq FROM sqlite_sequence WHERE seq AND name NOT LIKE 'django%'")
        )
        files = {
            name: archive.read(name) for name in archive.namelist() if name.startswith(("media", "secret"))
        }
    return rows, last_ids, files


def test_a_restored_site_is_whole_and_goes_on(saved, tmp_path):
    site = RunningSite(tmp_path)
    site.command("restore", str(saved[0]))
    with site:
        assert_whole(site, saved[1])


def test_into_postgresql_and_s3_and_out_again_nothing_changes(saved, tmp_path, postgres, start):
    port, keys = free_port(), {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    start(
        [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], stderr=subprocess.DEVNULL
    )
    endpoint, stranger = f"http://127.0.0.1:{port}", requests.Session()
    stranger.trust_env = False
    storage = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, **{name.lower(): value for name, value in keys.items()}
    )

    def made_bucket():
        try:
            return stranger.get(endpoint).ok and storage.create_bucket(Bucket="media")
        except requests.ConnectionError:
            return False

    wait_for(made_bucket)
    s3 = keys | {"CROWDSITE_S3_BUCKET": "media", "CROWDSITE_S3_ENDPOINT": endpoint, "no_proxy": "127.0.0.1"}
    site = RunningSite(tmp_path, environment=s3 | {"DATABASE_URL": new_database(postgres.url)})
    site.command("restore", str(saved[0]))
    site.command("backup", "again.zip")
    assert contents(tmp_path / "again.zip", tmp_path / "b") == contents(saved[0], tmp_path / "a")
    with site:
        assert_whole(site, saved[1])
    assert not (tmp_path / "data/media").exists()
    name = next(
        o["Key"] for o in storage.list_objects_v2(Bucket="media")["Contents"] if "projects/" in o["Key"]
    )
    assert stranger.get(f"{endpoint}/media/{name}").status_code == 403


def test_a_backup_from_before_a_migration_is_migrated(saved, tmp_path):
    with ZipFile(saved[0]) as archive:
        database = archive.extract("database.sqlite3", tmp_path)
    older = RunningSite(tmp_path / "older", environment={"DATABASE_URL": f"sqlite:///{database}"})
    older.command("migrate", "sessions", "zero", "--skip-checks")
    file = changed(
        saved[0], tmp_path / "older.zip", **{"database.sqlite3": (tmp_path / database).read_bytes()}
    )
    site = RunningSite(tmp_path / "newer")
    site.command("restore", file)
    count = "from django.contrib.sessions.models import Session as S; print(S.objects.count())"
    assert site.python(count) == "0"


def test_what_cannot_be_restored_is_refused_with_its_cause(saved, tmp_path):
    site, whole = RunningSite(tmp_path), saved[0].read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    later = {"crowdsite-backup.json": json.dumps({"format": 2, "release": "9.0"})}
    assert "damaged" in refusal(site, "restore", str(tmp_path / "cut.zip"))
    assert "release 9.0" in refusal(site, "restore", changed(saved[0], tmp_path / "later.zip", **later))
    assert "no site to back up" in refusal(site, "backup", str(tmp_path))


@pytest.mark.parametrize("file", sorted(RELEASES.glob("*.zip")), ids=lambda file: file.stem)
def test_every_releases_stored_site_opens(file, tmp_path):
    site = RunningSite(tmp_path)
    site.command("restore", str(file))
    with site:
        assert_whole(site, json.loads(file.with_suffix(".json").read_text()))
