"""Fetch one session's rows from a table of any schema version, in time linear in their number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from braindump_core import RECORD_LIMIT

if TYPE_CHECKING:
    from sqlite3 import Connection

_FIND_INDEX = """
    SELECT 1 FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS info
    WHERE info.seqno = 0 AND info.name = ? AND NOT list.partial
"""

# A rowid with the row's cells, or with the reason why SQLite could not give them.
Fetched = tuple[int, Sequence[Any] | str]


class Table(Struct):
    """The names here go into SQL, so they are the program's own and never the database's."""

    name: str
    owner: str  # The column that holds the session's id.
    columns: str
    # Where no index leads to a session's rows: their runs of consecutive rowids.
    runs: dict[Any, list[list[int]]] | None = None
    last_rowid: int = 0

    @classmethod
    def probe(cls, db: Connection, name: str, owner: str, wanted: Sequence[str]) -> Table:
        """A column that this schema lacks reads as NULL."""
        present = {row[0] for row in db.execute("SELECT name FROM pragma_table_info(?)", [name])}
        table = cls(name, owner, ", ".join(c if c in present else "NULL" for c in wanted))
        if not db.execute(_FIND_INDEX, [name, owner]).fetchone():
            table._map_runs(db)
        return table

    def survey(self, db: Connection) -> dict[Any, tuple[int, int]]:
        """Each session's number of rows and first rowid."""
        query = f"SELECT {self.owner}, count(*), min(rowid) FROM {self.name} GROUP BY 1"
        return {owner: (count, first) for owner, count, first in db.execute(query)}

    def rows(self, db: Connection, session_id: str, only: str = "1") -> list[Fetched]:
        """A session's rows that meet the condition `only`, in the order of their insertion."""
        import sqlite3

        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, RECORD_LIMIT)
        fetched: list[Fetched] = []
        for scope, values in self._scopes(session_id):
            try:
                query = f"SELECT rowid, {self.columns} FROM {self.name} WHERE {scope} AND {only}"
                fetched += [(row[0], row[1:]) for row in db.execute(query, values)]
            except (sqlite3.DatabaseError, MemoryError):
                rowids = db.execute(f"SELECT rowid FROM {self.name} WHERE {scope}", values)
                fetched += [self.row(db, rowid) for (rowid,) in rowids.fetchall()]
        return sorted(fetched, key=lambda row: row[0])

    def row(self, db: Connection, rowid: int, columns: str | None = None) -> Fetched:
        import sqlite3

        query = f"SELECT {columns or self.columns} FROM {self.name} WHERE rowid = ?"
        try:
            return rowid, db.execute(query, [rowid]).fetchone() or "only its index entry is left"
        except sqlite3.DataError:
            return rowid, "larger than the limit of 128 MiB a record"
        except MemoryError:
            return rowid, "too large for the memory at hand; the limit is otherwise 128 MiB"
        except sqlite3.DatabaseError as error:
            return rowid, str(error)

    def _map_runs(self, db: Connection) -> None:
        self.runs = {}
        query = f"SELECT {self.owner}, rowid FROM {self.name} ORDER BY rowid"
        for owner, rowid in db.execute(query):
            runs = self.runs.setdefault(owner, [])
            if runs and runs[-1][1] == rowid - 1:
                runs[-1][1] = rowid
            else:
                runs.append([rowid, rowid])
            self.last_rowid = rowid

    def _scopes(self, session_id: str) -> Iterator[tuple[str, list[Any]]]:
        if self.runs is None:
            yield f"{self.owner} = ?", [session_id]
            return
        scope = f"{self.owner} = ? AND rowid"
        for first, last in self.runs.get(session_id, ()):
            yield f"{scope} BETWEEN ? AND ?", [session_id, first, last]
        yield f"{scope} > ?", [session_id, self.last_rowid]  # Written since the probe.
