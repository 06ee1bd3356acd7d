"""Write the tables beside their folder's earlier ones, and then swap all five."""

import os
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from braindump_core import BraindumpError, History

from ._engine import BATCH_BYTES, Connection, literal, make_room_to_read, open_database, select_from
from ._load import load_logs
from ._scratch import clear_abandoned, scratch_folder
from ._stamp import read_stamp, stamp_metadata, table_file
from ._tables import TABLES


def write_export(history: History, folder: Path) -> None:
    exported_at = datetime.now(UTC)
    folder = folder.absolute()  # DuckDB would take `s3:/x` or `~x` for something else.
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        clear_abandoned(folder)
        with scratch_folder(folder) as scratch, open_database(scratch) as connection:
            _refuse_foreign_files(connection, folder)
            parts = load_logs(connection, history, TABLES, scratch, exported_at=exported_at)
            if not parts["sessions"] and history.problems and history.refs():
                raise BraindumpError(f"no session could be read, so {folder} was left as it is.")
            files = {table: scratch / f"{table}.parquet" for table in TABLES}
            for table, file in files.items():
                _merge(connection, table, parts[table], file, exported_at)
            _move_into_place(files, folder)
    except FileExistsError as error:
        raise BraindumpError(f"cannot write {error.filename}: it is not a folder.") from error
    except OSError as error:
        raise BraindumpError(f"cannot write {folder}: {error.strerror}.") from error
    except duckdb.Error as error:
        raise BraindumpError(f"cannot write {folder}: {error}") from error


def _refuse_foreign_files(connection: Connection, folder: Path) -> None:
    for table in TABLES:
        if os.path.lexists(file := table_file(folder, table)):
            try:
                read_stamp(connection, file)
            except ValueError as error:
                advice = "Nothing was replaced: move it away, or export to another folder."
                raise BraindumpError(f"{file} {error}. {advice}") from error


def _merge(
    connection: Connection, table: str, parts: list[Path], file: Path, exported_at: datetime
) -> None:
    make_room_to_read(connection, parts)
    # ROW_GROUP_SIZE_BYTES demands this setting. A single thread keeps the order all the same.
    connection.execute("SET preserve_insertion_order = false")
    connection.execute(
        f"""
        COPY ({select_from(table, parts)}) TO {literal(file)} (
            COMPRESSION zstd,
            ROW_GROUP_SIZE_BYTES {BATCH_BYTES},
            KV_METADATA {stamp_metadata(exported_at)}
        )
        """
    )
    file.chmod(0o600)
    with open(file, "r+b") as written:
        os.fsync(written.fileno())


def _move_into_place(files: dict[str, Path], folder: Path) -> None:
    """If one move fails, the earlier ones are undone."""
    with ExitStack() as undo:
        for table, file in files.items():
            target = table_file(folder, table)
            target.parent.mkdir(mode=0o700, exist_ok=True)
            if target.exists():
                undo.callback(os.replace, target.replace(file.with_suffix(".old")), target)
            undo.callback(os.remove, file.replace(target))
        undo.pop_all()
