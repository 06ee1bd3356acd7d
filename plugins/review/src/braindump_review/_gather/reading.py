"""One session as every finder sees it, and the place that each finding names."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

from msgspec import Struct

from braindump_core import History, Session, Subagent, ToolRun, Turn, turn_finder

_UNDATED = datetime.min.replace(tzinfo=UTC)
SUBJECT_LENGTH = 1000  # A command may hold a whole file.


class Finding(Struct, kw_only=True):
    """Something that happened, and where `braindump show` finds it."""

    agent: str
    session_id: str
    turn: int | None  # None for work outside any turn.
    timestamp: datetime | None
    project: str | None


class Action(Struct):
    """A tool call in brief."""

    tool: str
    command: str | None  # What it gave a shell.
    subject: str  # Its command, its files, or whatever else it acted on.

    @classmethod
    def of(cls, run: ToolRun) -> "Action":
        command, subject = (run.use.command, run.use.subject) if run.use else (None, "")
        return cls(run.name, command and command[:SUBJECT_LENGTH], subject[:SUBJECT_LENGTH])


class Stretch(Struct):
    """The tool runs of one thread in one turn."""

    subagent: Subagent | None
    turn: Turn | None
    runs: list[ToolRun]


class Reading:
    """A session with its turns, and with those of its tool runs that are within the time bounds."""

    def __init__(self, history: History, session: Session) -> None:
        self.history = history
        self.session = session
        self.is_within = history.selection.within(session)
        self.turns = history.turns(session)
        self.turn_of = turn_finder(self.turns)
        self.stretches = self._split_runs()
        self._project = session.project

    def place(self, turn: Turn | None, time: datetime | None) -> dict[str, Any]:
        """The fields of a `Finding` in this session."""
        return {
            "agent": self.session.agent,
            "session_id": self.session.id,
            "turn": turn.index if turn else None,
            "timestamp": time,
            "project": self._project,
        }

    def _split_runs(self) -> list[Stretch]:
        stretches: dict[tuple[int, int], Stretch] = {}
        for subagent, run in self.session.tool_runs():
            if self.is_within(run.message):
                turn = self.turn_of(subagent or run.message)
                key = id(subagent), id(turn)
                stretches.setdefault(key, Stretch(subagent, turn, [])).runs.append(run)
        return list(stretches.values())


F = TypeVar("F", bound=Finding)


def newest_first(findings: Iterable[F]) -> list[F]:
    return sorted(findings, key=lambda finding: finding.timestamp or _UNDATED)[::-1]


def count_sessions(findings: Iterable[Finding]) -> int:
    return len({(finding.agent, finding.session_id) for finding in findings})


def of_type(kind: type[F], findings: Iterable[Finding]) -> list[F]:
    return [finding for finding in findings if isinstance(finding, kind)]
