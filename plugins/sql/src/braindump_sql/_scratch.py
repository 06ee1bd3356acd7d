"""The folder in which an export is put together, and what a killed export leaves of it.

An export holds a lock in its folder from before its first row. The system frees the lock however
the process ends. It is SQLite's, which is the standard library's one lock for every platform.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ._tables import TABLES

_PREFIX = ".braindump-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Make a private folder, which `clear_abandoned` leaves alone while it is in use."""
    with (
        TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        _try_lock(Path(name)),
    ):
        yield Path(name)


def clear_abandoned(parent: Path) -> None:
    """Remove the scratch folders of exports that were killed: they hold log text."""
    for folder in parent.glob(_PREFIX + "?" * 8):
        if not folder.is_symlink() and _holds_rows(folder):
            with _try_lock(folder) as is_abandoned:
                pass  # Windows cannot remove the lock's file while it is open.
            if is_abandoned:
                shutil.rmtree(folder, ignore_errors=True)


def _holds_rows(folder: Path) -> bool:
    """If not, it is someone else's, or that of an export which has yet to take its lock."""
    return any(file.is_file() for table in TABLES for file in folder.glob(f"{table}*"))


@contextmanager
def _try_lock(folder: Path) -> Iterator[bool]:
    """Hold the folder's lock. Gives False if it is taken, or if the file system has no locks."""
    with ExitStack() as stack:
        is_held = False
        with suppress(sqlite3.Error):
            database = stack.enter_context(closing(sqlite3.connect(folder / "lock", timeout=0)))
            database.execute("BEGIN EXCLUSIVE")
            is_held = True
        yield is_held
