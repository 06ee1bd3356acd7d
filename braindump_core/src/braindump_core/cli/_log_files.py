"""Tell whether a file is an agent's, so that -o never replaces it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .._model.discovery import Discovery
from .._model.problems import Problems
from .._pipeline.run import Run

_DATABASE_COMPANION = re.compile(r"-(wal|shm|journal)$")


def reader_of(path: Path, run: Run, homes: Iterable[Path]) -> str | None:
    """The agent whose source reads this file, whether or not that agent is selected."""
    if not os.path.isfile(path):
        return None
    unheard = Run()  # The troubles of agents that were not selected are not this run's.
    unheard.discoveries = dict(run.discoveries)
    unheard.find((), homes)
    real = os.path.realpath(path)
    for file in {real, _DATABASE_COMPANION.sub("", real)}:
        for agent, found in unheard.discoveries.items():
            if found and _reads(found, Path(file), [run.problems, unheard.problems]):
                return agent
    return None


def _reads(found: Discovery, file: Path, reports: list[Problems]) -> bool:
    logs = {log for ref in found.refs for log in (ref.file, *(ref.files or {}).values())}
    if _is_among(file, [*logs, *found.searched]):
        return True
    # A log that is empty, damaged or a lesser copy belongs to no session.
    return _is_inside(file, found.searched) and (
        file.suffix in {ref.file.suffix for ref in found.refs}
        or _is_among(file, [problem.where for problems in reports for problem in problems])
    )


def _is_among(file: Path, others: Iterable[Path | str]) -> bool:
    for other in others:
        with suppress(OSError, ValueError):
            if os.path.samefile(other, file):
                return True
    return False


def _is_inside(file: Path, folders: list[Path]) -> bool:
    return any(file.is_relative_to(os.path.realpath(folder)) for folder in folders)
