"""Refuse the places where an archive would not be one."""

import os
from pathlib import Path

from braindump_core import UsageError


def check_location(given: Path, files: list[tuple[str, Path]], summary: Path | None) -> Path:
    """Return the archive's real path.

    `files` are the logs, each with its place under a home. `summary` is what -o names.
    """
    folder = _real(os.path.expanduser(given))
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(f"{given} is not a folder.")
    if folder == _real(os.path.expanduser("~")):
        raise UsageError(
            f"{given} is your home, where the agents delete old logs. Name a folder of its own."
        )
    if summary and folder in _real(summary).parent.parents:
        raise UsageError(f"{summary} lies among the archive's copies, and might replace one.")
    for agent_folder in filter(None, {_agent_folder(place, source) for place, source in files}):
        if folder.is_relative_to(_real(agent_folder)):
            raise UsageError(
                f"{given} is inside {agent_folder}, which belongs to an agent. "
                "Name a folder outside it."
            )
    return folder


def _agent_folder(place: str, source: Path) -> Path | None:
    """For `.acme/logs/a.jsonl`, the real `.acme`, wherever the user has moved it."""
    _, *below = place.split("/")
    if below and source.parts[-len(below) :] == tuple(below):
        return source.parents[len(below) - 1]
    return None


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))
