"""The database is read as it lies, while Goose runs or from a backup, and is left as it was."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from goose.databases import PLACE, read, texts, user, write
from support import RECORDED, posix_only, run, sessions, snapshot

RETITLE = "UPDATE sessions SET name = ?"


def test_a_running_goose_is_read_up_to_its_last_commit_and_goes_on(home):
    with closing(sqlite3.connect(write(home, user("Hi")), isolation_level=None)) as goose:
        goose.execute("PRAGMA journal_mode = WAL")
        goose.execute(RETITLE, ["Committed"])
        goose.execute("BEGIN IMMEDIATE")
        goose.execute(RETITLE, ["Pending"])

        assert sessions(home)[0]["metadata"]["name"] == "Committed"
        goose.execute("COMMIT")
        assert sessions(home)[0]["metadata"]["name"] == "Pending"


def test_a_locked_database_is_named(home):
    with closing(sqlite3.connect(write(home, user("Hi")), isolation_level=None)) as goose:
        goose.execute("BEGIN EXCLUSIVE")

        result = run("dump", "--home", home)

    assert "sessions.db: cannot be read (database is locked)" in result.stderr
    assert (result.returncode, json.loads(result.stdout)["sessions"]) == (0, [])


@posix_only
@pytest.mark.parametrize(
    ("sample", "shm", "count"),
    [("1.52.0", False, 17), ("1.52.0-wal", False, 1), ("1.52.0-wal", True, 1)],
)
def test_a_read_only_backup_is_read_and_unchanged(home, sample, shm, count):
    folder = shutil.copytree(RECORDED / f"goose-{sample}" / PLACE, home / PLACE)
    if shm:
        (folder / "sessions.db-shm").write_bytes(bytes(32768))
    for path in [*folder.iterdir(), folder]:
        path.chmod(0o555)
    before = snapshot(home)

    assert len(read(home)) == count
    assert snapshot(home) == before


def test_the_path_may_hold_what_a_uri_would_misread(tmp_path):
    home = tmp_path / "50%20 #1 & é='x'"
    write(home, user("Hi"))

    assert texts(*read(home)) == ["Hi"]
