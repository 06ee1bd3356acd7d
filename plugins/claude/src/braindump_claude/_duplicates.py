"""Choose among the files that hold one log: after a rename, or in a backup."""

import filecmp
from pathlib import Path

from braindump_core import Problems

from ._catalog import LogFile
from ._logs import read_log
from ._rows import call_key


def fullest_first(copies: list[LogFile], warnings: list[tuple[Path, str]]) -> list[LogFile]:
    """Order the copies of one log. The largest need not be the fullest: a crash pads with NULs."""
    if _are_identical(copies):
        return copies
    rows, calls = {}, {}
    for file in copies:
        read = read_log(file.path, Problems()).rows
        rows[file], calls[file] = len(read), set(map(call_key, read)) - {None}
    kept, *others = sorted(copies, key=lambda file: (rows[file], file.size), reverse=True)
    for file in others:
        if lost := len(calls[file] - calls[kept]):
            message = f"has parted ways with its fuller copy, {kept.path}, which was read instead."
            warnings.append((file.path, f"{message} Calls that only it holds: {lost}."))
    return [kept, *others]


def _are_identical(copies: list[LogFile]) -> bool:
    try:
        return all(filecmp.cmp(copies[0].path, file.path) for file in copies[1:])
    except OSError:
        return False
