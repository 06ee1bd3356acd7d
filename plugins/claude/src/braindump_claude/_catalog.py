"""What discovery learns, and hands on to parsing."""

from pathlib import Path

from msgspec import Struct

from ._logs import Head
from ._rows import CallKey


class LogFile(Struct, frozen=True, gc=False):
    path: Path
    place: str  # Its POSIX path below `projects`.
    size: int
    modified: int  # So that a changed file misses what was cached for the old one.

    @property
    def folder(self) -> str:
        return self.place.partition("/")[0]


class MainLog(Struct, frozen=True, gc=False):
    id: str
    file: LogFile
    head: Head


class SubagentLog(Struct, frozen=True, gc=False):
    id: str
    file: LogFile
    meta: LogFile | None


class Catalog(Struct):
    """Every main log, selected or not: any of them may hold the original of a copied row."""

    by_id: dict[str, MainLog] = {}
    by_first_call: dict[CallKey, list[MainLog]] = {}
    by_folder: dict[str, list[MainLog]] = {}
    subagents: dict[str, list[SubagentLog]] = {}
    damaged: dict[str, list[MainLog]] = {}  # By folder: those that may have lost their first call.
    # Filled as the need arises: for a folder, which logs hold the calls that others open with.
    holders: dict[str, dict[bytes, set[MainLog]]] = {}

    def add(self, log: MainLog) -> None:
        self.by_id[log.id] = log
        self.by_folder.setdefault(log.file.folder, []).append(log)
        if log.head.is_damaged:
            self.damaged.setdefault(log.file.folder, []).append(log)
        if log.head.first_call:
            self.by_first_call.setdefault(log.head.first_call, []).append(log)


class SessionLogs(Struct, frozen=True, gc=False):
    main: MainLog | None  # None if only the subagents' logs are left.
    subagents: list[SubagentLog]
    compaction_calls: list[LogFile]
    catalog: Catalog
    warnings: list[tuple[Path, str]]  # For whoever selects the session.

    def __repr__(self) -> str:
        return f"SessionLogs({self.main}, {self.subagents}, {self.compaction_calls})"
