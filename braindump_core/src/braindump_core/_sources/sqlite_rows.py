"""Fetch a table's rows so that neither damage nor an older schema costs more than it must."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .decode import OUT_OF_MEMORY, TOO_LARGE

if TYPE_CHECKING:
    from sqlite3 import Connection, Row


def table_columns(db: Connection, table: str) -> set[str]:
    """The names of a table's columns. A table that does not exist has none."""
    return {name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])}


def columns_or_null(db: Connection, table: str, names: Iterable[str]) -> str:
    """SQL that selects these columns, with NULL for each one that the table lacks."""
    present = table_columns(db, table)
    return ", ".join(f'"{name}"' if name in present else f'NULL AS "{name}"' for name in names)


def fetch_rows(
    db: Connection, table: str, columns: str, where: str = "1", values: Sequence[object] = ()
) -> tuple[list[Row], dict[int, str]]:
    """Return the matching rows, each with its `rowid` first, and why any were lost, by rowid.

    `table`, `columns` and `where` are SQL of your own. What came from a log goes in `values`.
    """
    import sqlite3

    select = f"SELECT rowid AS rowid, {columns} FROM {table} WHERE"
    try:
        return db.execute(f"{select} {where}", values).fetchall(), {}
    except (sqlite3.DatabaseError, MemoryError):  # A corrupt page or a huge cell ends a query.
        db.execute(f"{select} 0")  # If the SQL itself is wrong, no row is to blame.
    rows, lost = [], {}
    for (rowid,) in db.execute(f"SELECT rowid FROM {table} WHERE {where}", values).fetchall():
        try:
            if row := db.execute(f"{select} rowid = ?", [rowid]).fetchone():
                rows.append(row)
            else:
                lost[rowid] = "only its index entry is left"
        except sqlite3.DataError:
            lost[rowid] = TOO_LARGE
        except MemoryError:
            lost[rowid] = OUT_OF_MEMORY
        except sqlite3.DatabaseError as error:
            lost[rowid] = str(error)
    return rows, lost
