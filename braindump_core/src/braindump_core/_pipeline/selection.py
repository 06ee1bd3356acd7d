"""Which sessions a run is about."""

import ntpath
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from msgspec import Struct

from .._model.discovery import SessionRef

_WINDOWS_PATH = re.compile(r"[A-Za-z]:([\\/]|$)|\\\\")
_UNDATED = datetime.min.replace(tzinfo=UTC)


class Selection(Struct, frozen=True, kw_only=True):
    """The selection options, checked and resolved."""

    project: str | None = None  # Absolute. None is every project.
    subdirs: bool = True
    agents: tuple[str, ...] = ()  # Empty is every agent.
    session_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    timezone: tzinfo | None = UTC  # For `datetime.astimezone`: None is the machine's own.
    homes: tuple[Path, ...] = ()  # Absolute. Empty is the user's own.

    def covers(self, time: datetime | None) -> bool:
        """Whether a time is within the bounds. An unknown one is, only if there are none."""
        if time is None:
            return self.since is None and self.until is None
        return (self.since or time) <= time <= (self.until or time)

    def format_time(self, time: datetime | None) -> str:
        """A time for people, in the selected zone."""
        return f"{time.astimezone(self.timezone):%Y-%m-%d %H:%M %Z}" if time else "date unknown"

    def filter(self, refs: Iterable[SessionRef], *, any_start: bool = False) -> list[SessionRef]:
        """Keep the selected refs, ordered by start, agent and id."""
        kept = [ref for ref in refs if not self.agents or ref.agent in self.agents]
        if self.project is not None:
            # An agent may have logged the folder with its symbolic links resolved.
            spellings = {self.project}
            if os.path.isabs(self.project):
                spellings.add(os.path.realpath(self.project))
            projects = {_comparable(spelling) for spelling in spellings}
            kept = [ref for ref in kept if self._began_in(ref.working_dir, projects)]
        if self.session_id is not None:
            exact = [ref for ref in kept if ref.id == self.session_id]
            kept = exact or [ref for ref in kept if ref.id.startswith(self.session_id)]
        if not any_start:
            kept = [ref for ref in kept if self.covers(ref.start)]
        return sorted(kept, key=lambda ref: (ref.start or _UNDATED, ref.agent, ref.id, ref.key))

    def _began_in(self, working_dir: str | None, projects: set[str]) -> bool:
        if not working_dir:
            return False
        folder = _comparable(working_dir)
        return folder.startswith(tuple(projects)) if self.subdirs else folder in projects


def absolute_project(path: str | os.PathLike[str]) -> str:
    """Resolve a folder that need not exist, and may be another platform's."""
    text = os.fspath(path)
    return text if _WINDOWS_PATH.match(text) else os.path.abspath(os.path.expanduser(text))


def _comparable(path: str) -> str:
    """One spelling for each folder. The final slash keeps `shop` apart from `shop-admin`."""
    if _WINDOWS_PATH.match(path):
        path = ntpath.normcase(path.removeprefix("\\\\?\\")).replace("\\", "/")
    return unicodedata.normalize("NFC", posixpath.normpath(path)).rstrip("/") + "/"
