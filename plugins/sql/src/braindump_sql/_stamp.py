"""Where an export keeps each table, and the stamp by which a file is known as part of one."""

import stat
from datetime import datetime
from pathlib import Path

import duckdb
from msgspec import Struct

from ._engine import Connection, patterns
from ._tables import FORMAT_VERSION

_VERSION_KEY = "braindump.format_version"
_TIME_KEY = "braindump.exported_at"


class Stamp(Struct, frozen=True):
    format_version: int
    exported_at: datetime


def table_file(folder: Path, table: str) -> Path:
    return folder / table / "data.parquet"


def stamp_metadata(exported_at: datetime) -> dict[str, str]:
    return {_VERSION_KEY: str(FORMAT_VERSION), _TIME_KEY: exported_at.isoformat()}


def read_stamp(connection: Connection, file: Path) -> Stamp:
    """Raises ValueError, whose message completes a sentence that begins with the file's name."""
    query = f"SELECT key::VARCHAR, value::VARCHAR FROM parquet_kv_metadata({patterns([file])})"
    try:
        if not stat.S_ISREG(file.stat().st_mode):
            raise ValueError("is not a regular file")
        metadata = dict(connection.execute(query).fetchall())
    except OSError as error:
        raise ValueError(f"cannot be read ({error.strerror})") from error
    except duckdb.Error as error:
        raise ValueError(f"cannot be read ({str(error).splitlines()[0]})") from error
    try:
        return Stamp(int(metadata[_VERSION_KEY]), datetime.fromisoformat(metadata[_TIME_KEY]))
    except (KeyError, ValueError):
        raise ValueError("was not written by braindump") from None
