"""The store since 1.2. Only three of its tables are read: others hold credentials."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from braindump_core import Problems, decode_json, fetch_rows, read_sqlite

from ._records import MessageInfo, Part, Revert, SessionInfo, StoredMessage

if TYPE_CHECKING:
    from sqlite3 import Connection, Row

T = TypeVar("T")

_DETAILS = ("parent_id", "directory", "title", "version", "time_created", "time_updated", "revert")
_DATA = "CAST(data AS BLOB) AS data"


class Database(msgspec.Struct, frozen=True):
    path: Path

    def sessions(self, problems: Problems) -> list[tuple[SessionInfo, Path]]:
        def read(tables: _Tables) -> list[SessionInfo]:
            if tables.has("session_v2") and tables.has_rows("session_v2"):
                problems.warn(self.path, "holds OpenCode 2 sessions, which are not read.")
            return list(tables.sessions()) if tables.has("session") or tables.has("part") else []

        return [(info, self.path) for info in self._read(read, problems)]

    def owners(self) -> list[tuple[str, Path]]:
        """The ids of the sessions that have messages. Damage waits for whoever reads those."""
        return [(id_, self.path) for id_ in self._read(_Tables.owners, Problems())]

    def size(self, session_id: str) -> int:
        """How many messages and parts a session has."""
        return sum(self._read(lambda tables: tables.counts(session_id), Problems()))

    def messages(
        self, session_id: str, problems: Problems, *, with_parts: bool = True
    ) -> list[StoredMessage]:
        return self._read(lambda tables: tables.messages(session_id, with_parts), problems)

    def _read(self, read: Callable[[_Tables], list[T]], problems: Problems) -> list[T]:
        def attempt(connection: Connection) -> tuple[list[T], list[str]]:
            tables = _Tables(connection)
            return read(tables), tables.skipped

        # An attempt may be repeated, so only the last one's damage is reported.
        found, skipped = read_sqlite(self.path, attempt, problems) or ([], [])
        for cause in skipped:
            problems.skip(self.path, cause)
        return found


class _Tables:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._execute = connection.execute
        self.skipped: list[str] = []

    def has(self, table: str) -> bool:
        return bool(self._execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone())

    def has_rows(self, table: str) -> bool:
        return bool(self._execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone())

    def sessions(self) -> Iterator[SessionInfo]:
        present = self._columns("session")
        columns = ", ".join(name if name in present else f"NULL AS {name}" for name in _DETAILS)
        for row in self._rows("session", columns):
            info = SessionInfo(row["id"])
            try:
                time = {"created": row["time_created"], "updated": row["time_updated"]}
                fields = {**row, "parentID": row["parent_id"], "time": time, "revert": None}
                info = msgspec.convert(fields, SessionInfo)
                info.revert = decode_json(row["revert"] or "null", Revert | None)
            except ValueError as error:
                self.skipped.append(f"the details of session {info.id}: {error}")
            yield info

    def owners(self) -> list[str]:
        query = "SELECT DISTINCT session_id FROM message WHERE typeof(session_id) = 'text'"
        return [id_ for (id_,) in self._execute(query) if id_]

    def counts(self, session_id: str) -> list[int]:
        tables = ("message", "part")
        queries = [f"SELECT count(*) FROM {name} WHERE {self._scope(name)}" for name in tables]
        return [self._execute(query, [session_id]).fetchone()[0] for query in queries]

    def messages(self, session_id: str, with_parts: bool) -> list[StoredMessage]:
        messages = {}
        for row in self._rows("message", _DATA, session_id):
            try:
                if info := decode_json(row["data"], MessageInfo):
                    messages[row["id"]] = StoredMessage(row["id"], info)
            except ValueError as error:
                self.skipped.append(f"message {row['id']}, with its parts: {error}")
        for row in self._rows("part", f"message_id, {_DATA}", session_id) if with_parts else []:
            try:
                if message := messages.get(row["message_id"]):
                    message.parts.append(decode_json(row["data"], Part))
            except ValueError as error:
                self.skipped.append(f"part {row['id']}: {error}")
        return list(messages.values())

    def _columns(self, table: str) -> set[str]:
        return {name for (name,) in self._execute("SELECT name FROM pragma_table_info(?)", [table])}

    def _scope(self, table: str) -> str:
        """The condition that picks one session's rows."""
        if table == "part" and "session_id" not in self._columns(table):
            return "message_id IN (SELECT id FROM message WHERE session_id = ?)"
        return "session_id = ?"

    def _rows(self, table: str, columns: str, session_id: str | None = None) -> list[Row]:
        """A table's rows, or one session's, in the order of their ids."""
        columns = f"IFNULL(CAST(id AS TEXT), '') AS id, {columns}"
        where, values = ("1", []) if session_id is None else (self._scope(table), [session_id])
        rows, lost = fetch_rows(self._connection, table, columns, where, values)
        self.skipped += (f"row {rowid} of {table}: {cause}" for rowid, cause in lost.items())
        return sorted(rows, key=lambda row: row["id"])
