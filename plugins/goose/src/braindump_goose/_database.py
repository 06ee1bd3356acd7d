"""List and read the sessions in a `sessions.db`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import Struct

from braindump_core import Count, Problems, decode_json, parse_time, read_sqlite

from ._blocks import decode_content
from ._records import Charge, Counts, Header, Listing, Log, Metadata, Row
from ._tables import Fetched, Table

if TYPE_CHECKING:
    from datetime import datetime
    from sqlite3 import Connection

T = TypeVar("T")

_MESSAGE_COLUMNS = ("message_id", "role", "created_timestamp", "content_json", "metadata_json")
_NAMES_A_SUBAGENT = "instr(content_json, 'subagent_session_id') > 0"
_NO_METADATA = Metadata()


class _LedgerRow(Struct, gc=False):
    input_tokens: Count | None
    cache_read_tokens: Count | None
    cache_write_tokens: Count | None
    output_tokens: Count | None
    created_timestamp: Any
    model: str | None
    cost_source: str | None
    is_compaction: int | None


class _ModelConfig(Struct):
    model_name: str | None = None


class Database(Struct):
    path: Path
    sessions: Table
    messages: Table
    ledger: Table | None  # Since schema 15.

    def read(self, session_id: str, problems: Problems) -> Log | None:
        def fetch(db: Connection) -> list[list[Fetched]]:
            tables = (self.sessions, self.messages, self.ledger)
            return [table.rows(db, session_id) if table else [] for table in tables]

        def skip(table: str, rowid: int, cause: str) -> None:
            problems.skip(self.path, f"row {rowid} of {table}, in session {session_id}: {cause}")

        def lose(cause: str) -> None:
            problems.warn(self.path, f"session {session_id} was read without a field ({cause}).")

        if (fetched := read_sqlite(self.path, fetch, problems)) is None:
            return None
        headers, messages, ledger = fetched
        header = _header(headers, lose)
        rows = _decode(messages, partial(_row, session_id), partial(skip, "messages"))
        charges = _decode(ledger, _charge, partial(skip, "usage_ledger"))
        return Log(header, list(rows), list(charges), _model(header, lose))

    def charged_counts(self, db: Connection) -> Iterator[Counts]:
        """The counts of every call in the ledger, whatever its session."""
        if self.ledger:
            for session_id in filter(_is_id, self.ledger.survey(db)):
                charges = _decode(self.ledger.rows(db, session_id), _charge, _ignore)
                yield from (charge.counts for charge in charges)


def list_database(path: Path, problems: Problems) -> list[Listing]:
    """Damage inside a session is left for whoever reads that session to report."""
    listings, nameless = read_sqlite(path, partial(_list, path), problems) or ([], 0)
    for _ in range(nameless):
        problems.skip(path, "its session id is missing or is not text")
    return listings


def _list(path: Path, db: Connection) -> tuple[list[Listing], int]:
    names = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if names <= {"schema_version"}:  # Goose is just creating it.
        return [], 0
    database = Database(
        path,
        Table.probe(db, "sessions", "id", Header.__struct_fields__),
        Table.probe(db, "messages", "session_id", _MESSAGE_COLUMNS),
        Table.probe(db, "usage_ledger", "session_id", _LedgerRow.__struct_fields__)
        if "usage_ledger" in names
        else None,
    )
    headers, messages = database.sessions.survey(db), database.messages.survey(db)
    listings = []
    for session_id in filter(_is_id, headers | messages):  # Messages may outlive their header.
        header = _header(database.sessions.rows(db, session_id), _ignore)
        listing = Listing(database, session_id, header, parse_time(header.created_at))
        if session_id in messages:
            listing.size, first = messages[session_id]
            _, cells = database.messages.row(db, first, "created_timestamp")
            listing.first_time = None if isinstance(cells, str) else parse_time(cells[0])
        listings.append(listing)
    _link_subagents(db, database.messages, listings)
    surveyed = [*headers.items(), *messages.items()]
    return listings, sum(count for id_, (count, _) in surveyed if not _is_id(id_))


def _link_subagents(db: Connection, messages: Table, listings: list[Listing]) -> None:
    """Before schema 15, only a tool result in the parent tells whose a subagent is."""
    unlinked = {}
    for listing in listings:
        if listing.header.session_type == "sub_agent":
            listing.parent = listing.header.parent_session_id
            if not listing.parent:
                unlinked[listing.id] = listing
    for parent in sorted(listings, key=lambda listing: listing.seniority):
        if not unlinked:
            return
        marks = messages.rows(db, parent.id, _NAMES_A_SUBAGENT)
        fetched = [messages.row(db, rowid) for rowid, mark in marks if mark == (1,)]
        for row in _decode(fetched, partial(_row, parent.id), _ignore):
            for named in row.subagents:
                if named != parent.id and named in unlinked:
                    unlinked.pop(named).parent = parent.id


def _decode(
    fetched: list[Fetched],
    decode: Callable[[int, Sequence[Any]], T | None],
    skip: Callable[[int, str], None],
) -> Iterator[T]:
    for rowid, cells in fetched:
        try:
            if isinstance(cells, str):
                skip(rowid, cells)
            elif (record := decode(rowid, cells)) is not None:
                yield record
        except ValueError as error:
            skip(rowid, str(error))


def _row(session_id: str, rowid: int, cells: Sequence[Any]) -> Row:
    message_id, role, created, content, metadata = cells
    if not (isinstance(role, str) and isinstance(message_id, str | None)):
        raise ValueError("`role` or `message_id` is not text")
    return Row(
        message_id or f"{session_id}:{rowid}",
        role,
        _time(created),
        *decode_content(content),
        (decode_json(metadata, Metadata | None) if metadata else None) or _NO_METADATA,
    )


def _charge(rowid: int, cells: Sequence[Any]) -> Charge | None:
    row = msgspec.convert(dict(zip(_LedgerRow.__struct_fields__, cells, strict=True)), _LedgerRow)
    if row.cost_source == "carried_forward":  # It restates the totals from before the ledger.
        return None
    counts = Counts.of(
        row.input_tokens, row.cache_read_tokens, row.cache_write_tokens, row.output_tokens
    )
    time = _time(row.created_timestamp)
    return Charge(f"ledger:{rowid}", counts, time, row.model, bool(row.is_compaction))


def _header(fetched: list[Fetched], lose: Callable[[str], None]) -> Header:
    """A bad cell costs that cell alone, since the session's messages hang on this row."""
    header = Header()
    for _, cells in fetched[:1]:
        if isinstance(cells, str):
            lose(cells)
            break
        for name, value in zip(Header.__struct_fields__, cells, strict=True):
            try:
                msgspec.convert({name: value}, Header)
                if name == "created_at":
                    _time(value)
                setattr(header, name, value)
            except ValueError as error:
                lose(str(error))
    return header


def _model(header: Header, lose: Callable[[str], None]) -> str | None:
    try:
        config = decode_json(header.model_config_json or "null", _ModelConfig | None)
    except ValueError as error:
        lose(f"`model_config_json`: {error}")
        return None
    return config.model_name if config else None


def _time(cell: Any) -> datetime | None:
    time = parse_time(cell)
    if time is None and cell is not None:
        raise ValueError("its creation time cannot be read")
    return time


def _is_id(cell: object) -> bool:
    """Text with an invalid byte no longer equals the cell that it was decoded from."""
    return isinstance(cell, str) and "\ufffd" not in cell


def _ignore(*_: object) -> None:
    pass
