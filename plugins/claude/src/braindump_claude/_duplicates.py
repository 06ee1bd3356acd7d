"""Choose among the files that hold one log: after a rename, or in a backup."""

import zlib
from collections import Counter
from pathlib import Path

from braindump_core import Problems, distinct_copies

from ._catalog import LogFile
from ._logs import read_rows
from ._rows import AssistantRow, UserRow, call_key

_MARK = "~"  # The client never puts one in a folder's name.


def distinct(copies: list[LogFile]) -> list[LogFile]:
    """Drop each copy that is only the beginning of another, or the whole of it."""
    if len(copies) < 2:
        return copies
    kept = distinct_copies(file.path for file in copies)
    return [file for file in copies if file.path in kept]


def fullest_first(copies: list[LogFile], warnings: list[tuple[Path, str]]) -> list[LogFile]:
    """Order the copies of one log. The largest need not be the fullest: a crash pads with NULs."""
    if len(copies) < 2:
        return copies
    rows: Counter[Path] = Counter()
    work: dict[Path, set[object]] = {file.path: set() for file in copies}
    for path, held in work.items():
        for row in read_rows(path, Problems()):
            rows[path] += 1
            if type(row) is AssistantRow or type(row) is UserRow:
                held.add(call_key(row) or row.uuid)
    kept, *others = sorted(copies, key=lambda file: (rows[file.path], file.size), reverse=True)
    for file in others:
        if lost := len(work[file.path] - work[kept.path]):
            message = f"has parted ways with its fuller copy, {kept.path}, which was read instead."
            warnings.append((file.path, f"{message} Messages that only it holds: {lost}."))
    return [kept, *others]


def archive_places(files: list[LogFile]) -> dict[str, Path]:
    """Give each file a place under a standard home, where it is found again as what it is.

    Copies from two homes may claim one place. The later goes to a twin of its project's folder.
    """
    places: dict[str, Path] = {}
    for file in files:
        place = f".claude/projects/{file.place}"
        if place in places:
            folder, _, rest = file.place.partition("/")
            digest = zlib.crc32(bytes(file.path))
            place = f".claude/projects/{folder}{_MARK}{digest:08x}/{rest}"
        places[place] = file.path
    return places


def folder_of(file: LogFile) -> str:
    """The name of its project's folder, which is the same for that folder's twins."""
    return file.place.partition("/")[0].partition(_MARK)[0]
