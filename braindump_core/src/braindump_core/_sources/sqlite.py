"""Read an agent's SQLite database without changing a byte or blocking its writer.

No single way of opening does that. A plain connection checkpoints and deletes the `-wal` file,
`mode=ro` creates or alters `-shm`, and `immutable=1` overlooks the rows that are still in `-wal`.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote

from .._model.errors import cause_of
from .._model.problems import Problems
from .decode import RECORD_LIMIT

if TYPE_CHECKING:
    import sqlite3
    from tempfile import TemporaryDirectory

T = TypeVar("T")
State = tuple[tuple[int, int] | None, ...]

_ATTEMPTS = 4
_LOCK_TIMEOUT_SECONDS = 1.0
_FORMAT_BYTE, _WAL_FORMAT = 18, b"\x02"

# The databases that could not be read in place in that state: a lock costs one wait, not many.
_needs_a_copy: set[tuple[Path, State]] = set()


class _ChangedError(OSError):
    pass


def read_sqlite(
    path: Path, read: Callable[[sqlite3.Connection], T], problems: Problems
) -> T | None:
    """Call `read` inside one read-only transaction, and return its result.

    Rows are `sqlite3.Row`s. `read` must fetch all that it needs, and may be called again if the
    database changed under it. If the database cannot be read, report that and return None.
    """
    import sqlite3

    cause = "it keeps changing"
    for _ in range(_ATTEMPTS):
        try:
            return _read_once(Path(os.path.realpath(path)), read)
        except _ChangedError:
            continue
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            cause = cause_of(error)
            break
    problems.warn(path, f"cannot be read ({cause}). What it could not give was left out.")
    return None


def _read_once(path: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    state = _state(path)
    if state[1] is not None:
        return _read_with_wal(path, state, read)
    if not _is_in_wal_mode(path):
        return _query(path, "mode=ro", read)
    try:
        return _query(path, "immutable=1", read)
    finally:
        _require_unchanged(path, state)  # `immutable` takes no lock.


def _read_with_wal(path: Path, state: State, read: Callable[[sqlite3.Connection], T]) -> T:
    import sqlite3

    if os.path.exists(f"{path}-shm") and (path, state) not in _needs_a_copy:
        try:
            return _query(path, "mode=ro&readonly_shm=1", read)
        except sqlite3.OperationalError:  # Locked, or in need of a repair that only a copy may get.
            _needs_a_copy.add((path, state))
    return _query(Path(_private_copy(path, state).name, "copy.db"), "mode=rw", read)


def _query(path: Path, mode: str, read: Callable[[sqlite3.Connection], T]) -> T:
    import sqlite3

    # SQLite refuses the host that `Path.as_uri` gives for a Windows share.
    uri = f"file:{quote(os.fsencode(path), safe='')}?{mode}"
    with closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_TIMEOUT_SECONDS)) as connection:
        connection.row_factory = sqlite3.Row
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, RECORD_LIMIT)
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        connection.execute("SELECT 1 FROM sqlite_master LIMIT 1")  # Fail here if it is no database.
        return read(connection)


@lru_cache(maxsize=16)
def _private_copy(path: Path, state: State) -> TemporaryDirectory[str]:
    """Copy once for each state. The folder is deleted when it leaves the cache, or at exit."""
    from tempfile import TemporaryDirectory

    folder = TemporaryDirectory(prefix="braindump-")
    try:
        for suffix in ("", "-wal"):
            shutil.copyfile(f"{path}{suffix}", Path(folder.name, f"copy.db{suffix}"))
    finally:
        _require_unchanged(path, state)
    return folder


def _is_in_wal_mode(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_FORMAT_BYTE + 1)[_FORMAT_BYTE:] == _WAL_FORMAT


def _state(path: Path) -> State:
    return _size_and_time(str(path)), _size_and_time(f"{path}-wal")


def _size_and_time(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def _require_unchanged(path: Path, state: State) -> None:
    if _state(path) != state:
        raise _ChangedError
