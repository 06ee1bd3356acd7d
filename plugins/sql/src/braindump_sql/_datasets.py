"""`--dataset`: find exports, check them, and take each selected session from one of them."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from braindump_core import BraindumpError, History, Output, SessionRef, UsageError

from ._engine import Connection, read_parquet
from ._stamp import read_stamp, table_file
from ._tables import ADDED_COLUMNS, FORMAT_VERSION, TABLES, column_list, columns, select_nothing


def open_datasets(
    connection: Connection, history: History, output: Output, datasets: list[Path]
) -> dict[str, list[Path]]:
    """Return each table's files, and store which of their sessions `select_exported` is to give."""
    exports = _sound_exports(connection, history, datasets)
    # The exports are in order of time, so a later copy of a session replaces an earlier one.
    refs = {
        ref.key: ref
        for position, folder in enumerate(exports)
        for ref in _read_refs(connection, folder, position)
    }
    selected = history.selection.filter(refs.values())
    if not selected:
        output.hint(f"no session matches, of {len(refs)} exported.")
    _store_selection(connection, selected)
    return {table: [table_file(folder, table) for folder in exports] for table in TABLES}


def select_exported(table: str, files: list[Path]) -> str:
    """A query for the rows of the selected sessions, with NULL where an export lacks a column."""
    return f"""
        SELECT {column_list(table)} FROM (
            ({select_nothing(table)})
            UNION ALL BY NAME
            FROM {read_parquet(files)}
            WHERE (session_key, file_index) IN (SELECT key, export FROM selection.copies)
        )
    """


def _store_selection(connection: Connection, refs: list[SessionRef]) -> None:
    # One JSON text is bound much faster than a long list.
    copies = msgspec.json.encode([{"key": ref.key, "export": ref.notes} for ref in refs]).decode()
    shape = '[{"key": "VARCHAR", "export": "UBIGINT"}]'
    connection.execute("ATTACH ':memory:' AS selection")  # Out of sight of SHOW TABLES.
    connection.execute(
        "CREATE TABLE selection.copies AS SELECT unnest(from_json(?, ?), recursive := true)",
        [copies, shape],
    )


def _sound_exports(connection: Connection, history: History, datasets: list[Path]) -> list[Path]:
    """The exports that can be read, oldest first."""
    times = {}
    for folder in sorted({found for dataset in datasets for found in _find_exports(dataset)}):
        try:
            times[folder] = _check_export(connection, folder)
        except ValueError as error:
            history.problems.error(folder, f"{error}. This export was left out.", error)
    if not times:
        raise BraindumpError("no export could be read.")
    return sorted(times, key=times.__getitem__)


def _find_exports(dataset: Path) -> list[Path]:
    """The folder itself if it is an export, and the exports directly inside it."""
    try:
        candidates = [dataset, *dataset.iterdir()]
    except OSError as error:
        raise UsageError(f"cannot read the dataset {dataset}: {error.strerror}.") from error
    exports = [folder.resolve() for folder in candidates if _may_be_export(folder)]
    if not exports:
        advice = "Make one with 'braindump dump --exporter parquet -o DIR'."
        raise UsageError(f"{dataset} holds no export. {advice}")
    return exports


def _may_be_export(folder: Path) -> bool:
    try:
        return any(table_file(folder, table).exists() for table in TABLES)
    except PermissionError:  # Exports are private: a teammate's must not vanish for that.
        return True


def _check_export(connection: Connection, folder: Path) -> datetime:
    """Return when it was made. Raises ValueError, which says why it cannot be used."""
    times = set()
    for table in TABLES:
        file = table_file(folder, table)
        try:
            stamp = read_stamp(connection, file)
        except ValueError as error:
            raise ValueError(f"{table}/{file.name} {error}") from error
        if stamp.format_version > FORMAT_VERSION:
            raise ValueError(
                f"has format version {stamp.format_version}, and this braindump reads up to "
                f"{FORMAT_VERSION}: upgrade braindump to read it"
            )
        present = connection.sql(f"FROM {read_parquet([file])}").columns
        if missing := columns(table).keys() - ADDED_COLUMNS - set(present):
            raise ValueError(f"{table}/{file.name} lacks the column {min(missing)}")
        times.add(stamp.exported_at)
    if len(times) > 1:
        raise ValueError("its tables come from different exports: copy or export it again")
    return times.pop()


def _read_refs(connection: Connection, folder: Path, position: int) -> Iterator[SessionRef]:
    """Refs let the core apply the selection options, exactly as it does to logs."""
    file = table_file(folder, "sessions")
    fields = "session_key, agent, session_id, started_at, working_dir"
    rows = connection.execute(f"SELECT {fields} FROM {read_parquet([file])}")
    for key, agent, session_id, start, working_dir in rows.fetchall():
        yield SessionRef(session_id, start, working_dir, file, key, notes=position, agent=agent)
