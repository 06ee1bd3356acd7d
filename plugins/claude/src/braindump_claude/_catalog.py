"""What discovery learns, and hands on to parsing."""

from pathlib import Path

from msgspec import Struct

from ._logs import Head


class LogFile(Struct, gc=False):
    path: Path
    place: str  # Its POSIX path below `projects`.
    size: int
    modified: float


class MainLog(Struct, gc=False):
    id: str
    path: Path
    folder: str  # The name of its folder below `projects`.
    head: Head


class SubagentLog(Struct, gc=False):
    id: str
    path: Path
    meta: Path | None


class Catalog(Struct, eq=False):
    """Every session's logs, selected or not: any of them may hold the origin of a copied row."""

    main: dict[str, MainLog] = {}
    subagents: dict[str, list[SubagentLog]] = {}


class SessionLogs(Struct, frozen=True, gc=False):
    main: MainLog | None  # None if only the subagents' logs are left.
    subagents: list[SubagentLog]
    compaction_calls: list[Path]
    catalog: Catalog
    warnings: list[tuple[Path, str]]  # For whoever selects the session.

    def __repr__(self) -> str:
        return f"SessionLogs({self.main}, {self.subagents}, {self.compaction_calls})"
