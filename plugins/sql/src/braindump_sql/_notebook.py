"""The tables for a program of the user's own."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from braindump_core import History

from ._engine import Connection, open_database, select_from, set_zone
from ._load import load_logs
from ._tables import TABLES


def load_into_memory(history: History) -> Connection:
    """Copy the tables into memory, and leave no file.

    Views of scratch files would be smaller. But a cursor may outlive its connection, and a
    notebook's kernel is often killed, so there would be no safe time to remove the files.
    """
    with TemporaryDirectory(prefix="braindump-") as name:
        with open_database(Path(name)) as loader:
            parts = load_logs(loader, history, TABLES, Path(name))
        connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        # Or DuckDB would spill log text into the current folder.
        connection.execute("SET temp_directory = ''")
        set_zone(connection, history.selection.timezone)
        for table, files in parts.items():
            connection.execute(f"CREATE TABLE {table} AS {select_from(table, files)}")
    return connection
