import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from braindump_core import Problems, fetch_rows, read_sqlite
from support import linux_only, snapshot


def values(connection):
    return [row["value"] for row in connection.execute("SELECT value FROM notes")]


def create(path, mode="WAL"):
    writer = sqlite3.connect(path, isolation_level=None)
    writer.executescript(
        f"PRAGMA journal_mode = {mode}; PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = OFF;"
        "CREATE TABLE notes (value); INSERT INTO notes VALUES ('one');"
    )
    return closing(writer)


def backup(folder, suffixes, padding=0):
    """Copy a database while its writer still has everything in the `-wal`."""
    with create(folder / "live.db") as writer:
        writer.execute("CREATE TABLE padding AS SELECT zeroblob(?)", [padding])
        for suffix in suffixes:
            shutil.copyfile(folder / f"live.db{suffix}", folder / f"backup.db{suffix}")
    return folder / "backup.db"


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_closed_database_is_read_and_unchanged(tmp_path, mode):
    with create(tmp_path / "a.db", mode):
        pass
    before = snapshot(tmp_path)

    assert read_sqlite(tmp_path / "a.db", values, Problems()) == ["one"]
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("suffixes", [("", "-wal"), ("", "-wal", "-shm")])
def test_rows_that_are_still_in_the_wal_are_read_and_left_there(tmp_path, suffixes):
    path = backup(tmp_path, suffixes)
    before = snapshot(tmp_path)

    assert [read_sqlite(path, values, Problems()) for _ in range(2)] == [["one"]] * 2
    assert snapshot(tmp_path) == before


def test_a_database_that_changes_under_a_read_without_a_lock_is_read_again(tmp_path):
    with create(path := tmp_path / "a.db"):
        pass

    def read_while_written(connection):
        if (found := values(connection)) == ["one"]:
            with closing(sqlite3.connect(path)) as writer, writer:
                writer.execute("INSERT INTO notes VALUES (?)", ["x" * 9000])
        return found

    assert read_sqlite(path, read_while_written, Problems()) == ["one", "x" * 9000]


@linux_only
def test_any_file_name_can_be_opened(tmp_path):
    with create(path := tmp_path / os.fsdecode(b"a?mode=rw#%41 \xff.db")):
        pass

    assert read_sqlite(path, values, Problems()) == ["one"]


def test_a_reader_cannot_write_even_to_a_private_copy(tmp_path):
    path, problems = backup(tmp_path, ("", "-wal")), Problems()

    assert read_sqlite(path, lambda db: db.execute("DELETE FROM notes"), problems) is None
    assert "readonly" in str(*problems)


def test_a_missing_file_is_reported_and_not_created(tmp_path):
    problems = Problems()

    assert read_sqlite(tmp_path / "a.db", values, problems) is None
    assert "a.db: cannot be read (No such file or directory)" in str(*problems)
    assert snapshot(tmp_path) == {}


def test_a_cell_past_the_limit_costs_its_own_row(tmp_path):
    with create(path := tmp_path / "a.db", "DELETE") as writer:
        writer.execute("INSERT INTO notes VALUES (zeroblob(129 << 20)), ('three'), ('four')")

    rows, lost = read_sqlite(
        path, lambda db: fetch_rows(db, "notes", "value", "rowid < ?", [4]), Problems()
    )

    assert [dict(row) for row in rows] == [
        {"rowid": 1, "value": "one"},
        {"rowid": 3, "value": "three"},
    ]
    assert lost == {2: "larger than the limit of 128 MiB a record"}


def test_a_missing_column_is_one_warning_and_blames_no_row(tmp_path):
    with create(path := tmp_path / "a.db"):
        problems = Problems()

        assert read_sqlite(path, lambda db: fetch_rows(db, "notes", "text"), problems) is None
        assert "no such column: text" in str(*problems)
