"""Find the sessions that may share history with one, without reading the others whole."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ._catalog import MainLog

K = TypeVar("K", bound=Hashable)

# Session ids. Each group is made once and shared, so that many forks need not each list the rest.
Group = frozenset[str]

_ID_FIELD = re.compile(rb'"id": ?"([^"]{1,200})"')
_CHUNK, _OVERLAP = 1 << 20, 256


class RelativeFinder:
    """Knows the head of every main log, and searches a folder the first time that it must."""

    def __init__(self, logs: dict[str, MainLog]) -> None:
        self._logs = logs
        self._by_first_call = _grouped((log.head.first_call, log.id) for log in logs.values())
        self._by_folder = _grouped((log.folder, log.id) for log in logs.values())
        self._with_damage = {log.folder for log in logs.values() if log.head.is_damaged}
        self._searched: dict[str, dict[str, list[Group]]] = {}

    def relatives(self, log: MainLog, marks: set[str]) -> frozenset[Group]:
        """Groups that together hold the log and its relatives. Most logs have none: no groups."""
        alike = self._by_first_call[log.head.first_call] if log.head.first_call else Group([log.id])
        groups = [Group([mark]) for mark in marks if mark in self._logs and mark not in alike]
        if log.head.opens_compacted or log.folder in self._with_damage:
            groups += self._search_once(log.folder).get(log.id, ())
        others = [group for group in groups if len(group) > 1 or log.id not in group]
        return frozenset([alike, *others] if others or len(alike) > 1 else ())

    def _search_once(self, folder: str) -> dict[str, list[Group]]:
        if folder not in self._searched:
            self._searched[folder] = _search([self._logs[id_] for id_ in self._by_folder[folder]])
        return self._searched[folder]


def _search(folder: list[MainLog]) -> dict[str, list[Group]]:
    """By session id, the relatives that only a search of their folder shows.

    A fork after a compaction begins in the middle of its origin. So may a log whose first call was
    damaged, but that may as well be the origin, so the logs that hold its call are told of it too.
    """
    wanted = {log.id: call_id for log in folder if (call_id := _id_to_search_for(log))}
    if not wanted or len(folder) == 1:
        return {}
    call_ids = set(wanted.values())
    held = [(id_, log.id) for log in folder for id_ in call_ids.intersection(_ids_in(log.path))]
    holders = _grouped(held)
    damaged = _grouped((wanted.get(log.id), log.id) for log in folder if log.head.is_damaged)
    found = defaultdict(list)
    for session_id, call_id in wanted.items():
        if call_id in holders:
            found[session_id].append(holders[call_id])
    for call_id, session_id in held:
        if call_id in damaged:
            found[session_id].append(damaged[call_id])
    return found


def _id_to_search_for(log: MainLog) -> bytes | None:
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


def _grouped(pairs: Iterable[tuple[K, str]]) -> dict[K, Group]:
    groups = defaultdict(list)
    for key, session_id in pairs:
        groups[key].append(session_id)
    return {key: Group(ids) for key, ids in groups.items()}
