"""Open an agent's SQLite database without changing a byte or blocking its writer.

No single way of opening does that. A plain connection checkpoints and deletes the `-wal` file,
`mode=ro` creates or alters `-shm`, and `immutable=1` overlooks the rows that are still in `-wal`.
"""

from __future__ import annotations

import os
import shutil
import stat
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import quote

from .decode import RECORD_LIMIT

if TYPE_CHECKING:
    from sqlite3 import Connection

_LOCK_TIMEOUT_SECONDS = 1.0
_FORMAT_BYTE, _WAL_FORMAT = 18, b"\x02"

Mode = Literal[
    "live",  # In place, beside a writer that may be running.
    "locking",  # In place, with no `-wal`: each transaction takes a lock.
    "unlocked",  # In place, on the assumption that nothing writes.
    "copy",
]


class ChangedError(OSError):
    """A writer came or went at the wrong moment. Another attempt may succeed."""


class _File(NamedTuple):
    inode: int
    size: int
    modified_ns: int


class State(NamedTuple):
    """What can be told of a database's files without opening them."""

    main: _File | None
    wal: _File | None
    shm: _File | None  # It means nothing without a `-wal`.

    @classmethod
    def of(cls, path: str) -> State:
        main, wal = _look_at(path), _look_at(f"{path}-wal")
        return cls(main, wal, wal and _look_at(f"{path}-shm"))

    @property
    def inodes(self) -> list[int | None]:
        return [file and file.inode for file in self]


class Reader(NamedTuple):
    """A connection, with the state in which it found the database."""

    connection: Connection
    mode: Mode
    state: State

    def serves(self, state: State) -> bool:
        """Whether the connection shows the database as it is in `state`."""
        return state.inodes == self.state.inodes if self.mode == "live" else state == self.state


def open_reader(path: str, state: State) -> Reader:
    """Open the database in the way that suits what lies beside it."""
    import sqlite3

    try:
        reader = _open(path, state)
    except (sqlite3.Error, OSError):
        require_unchanged(path, state)
        raise
    reader.connection.execute("PRAGMA query_only = ON")
    return reader


def require_unchanged(path: str, state: State) -> None:
    if State.of(path) != state:
        raise ChangedError


def _open(path: str, state: State) -> Reader:
    import sqlite3

    _look_at(f"{path}-journal")  # SQLite opens this too, and would wait for ever on a pipe.
    if state.shm:
        try:
            return Reader(_connect(path, "mode=ro&readonly_shm=1"), "live", state)
        except sqlite3.OperationalError:  # Locked, or in need of a repair that only a copy may get.
            require_unchanged(path, state)
    if state.wal and state.wal.size:
        return Reader(_private_copy(path, state), "copy", state)
    if state.wal or _is_in_wal_mode(path):
        return Reader(_connect(path, "immutable=1"), "unlocked", state)
    return Reader(_connect(path, "mode=ro"), "locking", state)


def _connect(path: str, parameters: str) -> Connection:
    import sqlite3

    # SQLite refuses the host that `Path.as_uri` gives for a Windows share.
    uri = f"file:{quote(os.fsencode(path), safe='')}?{parameters}"
    connection = sqlite3.connect(
        uri, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False, uri=True
    )
    with ExitStack() as on_failure:
        on_failure.callback(connection.close)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, RECORD_LIMIT)
        connection.execute("SELECT 1 FROM sqlite_master LIMIT 1")  # Fail here if it is no database.
        on_failure.pop_all()
    return connection


def _private_copy(path: str, state: State) -> Connection:
    """Copy the database and its `-wal` into one that vanishes however the process ends."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="braindump-") as folder, ExitStack() as on_failure:
        copy = os.path.join(folder, "copy.db")
        for suffix in ("", "-wal"):
            shutil.copyfile(path + suffix, copy + suffix)
        require_unchanged(path, state)
        nameless = _connect("", "mode=rw")  # For an empty name, SQLite makes a temporary file.
        on_failure.callback(nameless.close)
        with closing(_connect(copy, "mode=rw")) as named:
            named.backup(nameless)
        on_failure.pop_all()
    return nameless


def _is_in_wal_mode(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(_FORMAT_BYTE + 1)[_FORMAT_BYTE:] == _WAL_FORMAT


def _look_at(path: str) -> _File | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(f"{os.path.basename(path)} is not a regular file")
    return _File(status.st_ino, status.st_size, status.st_mtime_ns)
