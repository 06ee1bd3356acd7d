"""Choose among the files that hold one log: after a rename, or in a backup."""

import filecmp
from pathlib import Path

from braindump_core import Problems

from ._catalog import LogFile
from ._logs import read_log
from ._rows import CallKey, call_key


def fullest_first(copies: list[LogFile], warnings: list[tuple[Path, str]]) -> list[LogFile]:
    """Order the copies of one log. The largest need not be the fullest: a crash pads with NULs."""
    if _are_identical(copies):
        return copies
    ranked = sorted(
        ((_extent(file), file) for file in copies), key=lambda x: x[0][:2], reverse=True
    )
    (_, _, kept_calls), kept = ranked[0]
    for (_, _, calls), file in ranked[1:]:
        if lost := len(calls - kept_calls):
            message = f"has parted ways with its fuller copy, {kept.path}, which was read instead."
            warnings.append((file.path, f"{message} Calls that only it holds: {lost}."))
    return [file for _, file in ranked]


def _are_identical(copies: list[LogFile]) -> bool:
    try:
        return all(filecmp.cmp(copies[0].path, file.path) for file in copies[1:])
    except OSError:
        return False


def _extent(file: LogFile) -> tuple[int, int, set[CallKey]]:
    rows = read_log(file.path, Problems()).rows
    return len(rows), file.size, set(filter(None, map(call_key, rows)))
