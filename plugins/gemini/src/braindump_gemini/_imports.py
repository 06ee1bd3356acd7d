"""Tell whose a message is, where `--session-file` has copied it into a new session."""

from datetime import datetime
from functools import cached_property
from pathlib import Path

from braindump_core import Problems

from ._records import Record
from ._transcript import Transcript


def is_import(transcript: Transcript) -> bool:
    return any(id_.startswith("import-") for id_ in transcript.messages)


class Originals:
    """Shared by all the refs of a run. It reads other sessions only if an import is parsed."""

    def __init__(self) -> None:
        self._sessions: list[tuple[datetime, str, list[Path]]] = []

    def add(self, session_id: str, start: datetime, paths: list[Path]) -> None:
        self._sessions.append((start, session_id, paths))

    def owner(self, message: Record) -> str | None:
        """The oldest session that holds this message."""
        return self._owners.get((message.id, message.timestamp))

    @cached_property
    def _owners(self) -> dict[tuple[str | None, datetime | None], str]:
        # An id alone does not do: every session's opening context has the same one.
        owners: dict[tuple[str | None, datetime | None], str] = {}
        for _, session_id, paths in sorted(self._sessions):
            for id_, message in Transcript(paths, Problems()).messages.items():
                owners.setdefault((id_, message.timestamp), session_id)
        return owners
