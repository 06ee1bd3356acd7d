"""What usage can be grouped by."""

import ntpath
import re
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct

Dimension = Literal["day", "week", "month", "project", "agent", "model", "session", "tool"]
PERIODS = ("day", "week", "month")

_WORKTREE = re.compile(r"[\\/](\.claude[\\/]|\.)worktrees[\\/][^\\/].*", re.DOTALL)
_WINDOWS_PATH = re.compile(r"[A-Za-z]:|\\\\")


class Slice(Struct, frozen=True):
    """The finest part of a session that a row can hold."""

    day: date | None
    model: str | None

    def labels(self) -> dict[str, str | None]:
        if (day := self.day) is None:
            return {"model": self.model, **dict.fromkeys(PERIODS)}
        return {
            "model": self.model,
            "day": day.isoformat(),
            "week": (day - timedelta(days=day.weekday())).isoformat(),
            "month": day.isoformat()[:7],
        }


class Projects:
    """Names the project of each working folder."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def of(self, working_dir: str | None) -> str | None:
        if not working_dir:
            return None
        folder = _WORKTREE.sub("", working_dir).rstrip("/") or "/"
        if _WINDOWS_PATH.match(folder):  # Any letter case and either slash: the first seen stands.
            return self._spellings.setdefault(ntpath.normcase(folder).rstrip("\\"), folder)
        return folder
