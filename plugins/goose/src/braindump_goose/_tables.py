"""Fetch one session's rows from a table of any schema version, in time linear in their number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from braindump_core import fetch_rows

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

    def rows(self, db: Connection, session_id: str, columns: str | None = None) -> list[Fetched]:
        """A session's rows, in the order of their insertion."""
        scopes = self._scopes(session_id)
        fetched = (row for scope in scopes for row in self._fetch(db, columns, *scope))
        return sorted(fetched, key=lambda row: row[0])

    def row(self, db: Connection, rowid: int, columns: str | None = None) -> Fetched:
        fetched = self._fetch(db, columns, "rowid = ?", [rowid])
        return fetched[0] if fetched else (rowid, "only its index entry is left")

    def _fetch(
        self, db: Connection, columns: str | None, where: str, values: list[Any]
    ) -> list[Fetched]:
        rows, lost = fetch_rows(db, self.name, columns or self.columns, where, values)
        return [*((row[0], row[1:]) for row in rows), *lost.items()]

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
