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
        if log.head.opens_compacted and first_call[0]:
            # A fork after a compaction begins in the middle of its origin.
            relatives.update(_holders_in(log.file.folder, catalog)[first_call[0]])
    return frozenset(relatives)


def _holders_in(folder: str, catalog: Catalog) -> dict[str, list[MainLog]]:
    """Search a folder once, for the first calls of all its logs that open with a compaction."""
    if folder not in catalog.holders:
        logs = catalog.by_folder[folder]
        calls = (log.head.first_call for log in logs if log.head.opens_compacted)
        wanted: dict[bytes, list[MainLog]] = {c[0].encode(): [] for c in calls if c and c[0]}
        for log in logs:
            for message_id in wanted.keys() & _ids_in(log.file.path):
                wanted[message_id].append(log)
        catalog.holders[folder] = {key.decode(): found for key, found in wanted.items()}
    return catalog.holders[folder]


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
    for bit, member in enumerate(family.members):
        rows = read_log(member.file.path, Problems()).rows
        family.ranks.append(_rank(member, rows))
        mask = 1 << bit
        for key in {*(row.uuid for row in rows), *map(call_key, rows)} - {None}:
            holders[key] = holders.get(key, 0) | mask
    return family


def _rank(log: MainLog, rows: list[ChainRow]) -> Rank:
    """An original sorts before its copies, which keep its times."""
    times = [row.timestamp for row in rows if row.timestamp]
    if not times:
        return 0, len(marked_origins(rows, log.id)), 0, 0, log.id
    earliest, first, latest = (time.timestamp() for time in (min(times), times[0], max(times)))
    return earliest, len(marked_origins(rows, log.id)), first, latest, log.id
