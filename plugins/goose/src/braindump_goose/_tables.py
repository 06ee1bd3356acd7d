"""Fetch one session's rows from a table of any schema version, in time linear in their number."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from braindump_core import columns_or_null, fetch_rows

if TYPE_CHECKING:
    from sqlite3 import Connection, Row

_FIND_INDEX = """
    SELECT 1 FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS info
    WHERE info.seqno = 0 AND info.name = ? AND NOT list.partial
"""

# Rows, each with its rowid first, and why SQLite could not give others, by rowid.
Fetched = tuple[list["Row"], dict[int, str]]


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
        """Find out which of the columns this schema has, and how to get at a session's rows."""
        table = cls(name, owner, columns_or_null(db, name, wanted))
        if not db.execute(_FIND_INDEX, [name, owner]).fetchone():
            table._map_runs(db)
        return table

    def survey(self, db: Connection, aggregate: str = "count(*)") -> dict[Any, Any]:
        """The value of an SQL aggregate for each session."""
        return dict(db.execute(f"SELECT {self.owner}, {aggregate} FROM {self.name} GROUP BY 1"))

    def rows(self, db: Connection, session_id: str, columns: str | None = None) -> Fetched:
        """A session's rows, in the order of their insertion."""
        columns, where = columns or self.columns, f"{self.owner} = ?"
        if self.runs is None:
            rows, lost = fetch_rows(db, self.name, columns, where, [session_id])
        else:
            rows, lost, where = [], {}, f"{where} AND rowid BETWEEN ? AND ?"
            written_since = [self.last_rowid + 1, 2**63 - 1]
            for run in [*self.runs.get(session_id, ()), written_since]:
                more_rows, more_lost = fetch_rows(db, self.name, columns, where, [session_id, *run])
                rows += more_rows
                lost |= more_lost
        return sorted(rows, key=itemgetter(0)), lost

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
