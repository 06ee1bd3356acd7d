"""Tell which rows of a log a fork or a resume copied from another session."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from braindump_core import Problems

from ._catalog import Catalog, MainLog
from ._logs import read_log
from ._rows import CallKey, ChainRow, call_key, marked_origins

_ID_FIELD = re.compile(rb'"id": ?"([^"]{1,200})"')
_CHUNK, _OVERLAP = 1 << 20, 256

Rank = tuple[float, int, float, float, str]


class Inheritance(Struct):
    rows: list[bool]  # For each row, whether it is a copy.
    origin: str | None


class _Family(Struct):
    """Related logs, each read once however many there are. A set of them is a bit mask."""

    members: list[MainLog]
    ranks: list[Rank] = []
    holders: dict[str | CallKey | None, int] = {}  # By a row's uuid, and by a call.


def find_inheritance(
    log: MainLog, rows: list[ChainRow], marks: set[str], catalog: Catalog
) -> Inheritance:
    """A row is inherited if an earlier relative, which shares a call with this log, holds it."""
    relatives = _relatives(log, marks, catalog)
    if len(relatives) == 1:
        return Inheritance([False] * len(rows), None)

    family = _read_family(relatives)
    holders = family.holders.get
    own_rank = family.ranks[family.members.index(log)]
    earlier = sum(1 << bit for bit, rank in enumerate(family.ranks) if rank < own_rank)
    held_calls = [holders(call_key(row), 0) for row in rows]
    donors = 0
    for mask in held_calls:
        donors |= mask & earlier

    inherited = []
    for row, mask in zip(rows, held_calls, strict=True):
        mask |= holders(row.uuid, 0)
        if row.forked_from:
            mask |= holders(row.forked_from.message_uuid, 0)
        inherited.append(bool(mask & donors))
    last = max((rank for bit, rank in enumerate(family.ranks) if donors >> bit & 1), default=None)
    return Inheritance(inherited, last[-1] if last else None)


def _relatives(log: MainLog, marks: set[str], catalog: Catalog) -> frozenset[MainLog]:
    """The log itself, and those that may share history with it. Most have none."""
    relatives = {log, *(catalog.by_id[mark] for mark in marks if mark in catalog.by_id)}
    if first_call := log.head.first_call:
        relatives.update(catalog.by_first_call[first_call])
        relatives.update(_holders_of_first_call(log, catalog))
    damaged = catalog.damaged.get(log.file.folder, ())
    relatives.update(each for each in damaged if log in _holders_of_first_call(each, catalog))
    return frozenset(relatives)


def _holders_of_first_call(log: MainLog, catalog: Catalog) -> set[MainLog]:
    """One search of a folder serves all its logs that may begin in the middle of another."""
    if not (message_id := _id_to_search_for(log)):
        return set()
    folder = log.file.folder
    if folder not in catalog.holders:
        logs = catalog.by_folder[folder]
        holders: dict[bytes, set[MainLog]] = {
            wanted: set() for wanted in map(_id_to_search_for, logs) if wanted
        }
        for each in logs:
            for found in holders.keys() & _ids_in(each.file.path):
                holders[found].add(each)
        catalog.holders[folder] = holders
    return catalog.holders[folder][message_id]


def _id_to_search_for(log: MainLog) -> bytes | None:
    """A fork after a compaction begins mid-way, and so does a log whose first call was damaged."""
    head = log.head
    if (head.opens_compacted or head.is_damaged) and head.first_call and head.first_call[0]:
        return head.first_call[0].encode()
    return None


def _ids_in(path: Path) -> Iterator[bytes]:
    with suppress(OSError), path.open("rb") as file:  # Its own session reports the failure.
        window = b""
        while chunk := file.read(_CHUNK):
            window = window[-_OVERLAP:] + chunk
            yield from _ID_FIELD.findall(window)


@lru_cache(maxsize=8)  # Relatives start at about the same time, so they are parsed in a run.
def _read_family(members: frozenset[MainLog]) -> _Family:
    family = _Family(list(members))
    holders = family.holders
    spans, marks = {}, {}
    for bit, member in enumerate(family.members):
        rows = read_log(member.file.path, Problems()).rows
        spans[member.id], marks[member.id] = _span(rows), marked_origins(rows, member.id)
        mask = 1 << bit
        for key in {*(row.uuid for row in rows), *map(call_key, rows)} - {None}:
            holders[key] = holders.get(key, 0) | mask
    for member in family.members:
        # A copy keeps its original's times. Whatever they say, it follows those that it names.
        ancestors = _ancestors(member.id, marks)
        earliest = max(spans[id_][0] for id_ in {member.id, *ancestors} if id_ in spans)
        _, first, latest = spans[member.id]
        family.ranks.append((earliest, len(ancestors), first, latest, member.id))
    return family


def _span(rows: list[ChainRow]) -> tuple[float, float, float]:
    """The earliest time, the first in file order, and the latest."""
    times = [row.timestamp for row in rows if row.timestamp]
    if not times:
        return 0, 0, 0
    return min(times).timestamp(), times[0].timestamp(), max(times).timestamp()


def _ancestors(session_id: str, marks: dict[str, set[str]]) -> set[str]:
    found: set[str] = set()
    pending = [session_id]
    for id_ in pending:
        pending += marks.get(id_, set()) - found
        found |= marks.get(id_, set())
    return found
