"""The folder of copies.

Its layout is stored data, which every later release must read: each file lies, byte for byte, at
its place under a standard home. There is no index and no lock.
"""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from braindump_core import BraindumpError, Problems, replace_file

Outcome = Literal["new", "updated", "unchanged", "not replaced", "failed"]

REPLACED = ".braindump/replaced"  # No source looks here.
_CHUNK = 1 << 20


class _OvertakenError(Exception):
    """While a copy was being written, another run put one in place that is no smaller."""


class Archive:
    def __init__(self, folder: Path, problems: Problems) -> None:
        self._folder = folder
        self._problems = problems
        try:
            _make_private_folders(folder)
        except OSError as error:
            raise BraindumpError(f"cannot make {folder}: {error.strerror}.") from error

    def add(self, place: str, source: Path, extract: bytes | None = None) -> Outcome:
        """Bring the copy of a file or extract up to date. A failure is reported, and harms none."""
        if not self._holds(place):
            message = f"was not archived: its place, {place!r}, leads outside {self._folder}."
            self._problems.error(source, message)
            return "failed"
        try:
            if extract is not None:
                return self._update_extract(place, source, extract)
            return self._update(place, source)
        except OSError as error:
            if error.filename != str(source):  # A full disk fails every file: say it once.
                message = f"cannot be written ({error.strerror}). Its earlier copies are whole."
                self._problems.error(self._folder, message, error)
            elif isinstance(error, FileNotFoundError):
                self._problems.warn(source, "was deleted before it could be archived.")
            else:
                message = f"cannot be read ({error.strerror}). It was not archived."
                self._problems.error(source, message, error)
            return "failed"

    def _holds(self, place: str) -> bool:
        if "\0" in place or Path(place).anchor or ".." in Path(place).parts:
            return False
        return self._folder in Path(os.path.realpath(self._folder / place)).parents

    def _update(self, place: str, source: Path) -> Outcome:
        target = self._folder / place
        # In this order, or another run's fresh copy could make the log look cut short.
        copy, live = _status(target), source.stat()
        if not stat.S_ISREG(live.st_mode):
            raise OSError(0, "not a regular file", str(source))
        if copy and (copy.st_size, copy.st_mtime_ns) == (live.st_size, live.st_mtime_ns):
            return "unchanged"
        with source.open("rb") as log:
            if copy and live.st_size <= copy.st_size:
                if live.st_size == copy.st_size and _begins_with(log, target):
                    return "unchanged"
                message = (
                    f"differs from its copy, but is no larger ({live.st_size:,} bytes against "
                    f"{copy.st_size:,}). The copy was kept; delete {target} to take this one."
                )
                self._problems.warn(source, message)
                return "not replaced"
            # A JSON document is rewritten as it grows, but a log of lines is only appended to.
            if copy and ".jsonl" in target.suffixes and not _begins_with(log, target):
                self._set_aside(place, copy.st_size, source)
            try:
                _copy(log, target)
            except _OvertakenError:
                return "unchanged"
        return "updated" if copy else "new"

    def _update_extract(self, place: str, source: Path, extract: bytes) -> Outcome:
        target = self._folder / place
        earlier = target.read_bytes() if _status(target) else None
        if earlier == extract:
            return "unchanged"
        if earlier and not extract.startswith(earlier):
            self._set_aside(place, len(earlier), source)
        _make_private_folders(target.parent)
        with replace_file(target) as file:
            file.write(extract)
        return "new" if earlier is None else "updated"

    def _set_aside(self, place: str, size: int, source: Path) -> None:
        aside = f"{REPLACED}/{place}.{size}"
        if not self._holds(aside):
            raise OSError(0, f"{REPLACED} leads outside it")
        with (self._folder / place).open("rb") as earlier, suppress(_OvertakenError):
            _copy(earlier, self._folder / aside)
        message = f"was rewritten, not added to. Its earlier copy is now {self._folder / aside}."
        self._problems.warn(source, message)


def _copy(original: BinaryIO, target: Path) -> None:
    # A file that changes during the copy has a later time than this, so the next run sees it.
    before = os.fstat(original.fileno())
    _make_private_folders(target.parent)
    with replace_file(target) as file:
        original.seek(0)
        shutil.copyfileobj(original, file, _CHUNK)
        file.flush()
        os.fsync(file.fileno())  # The slow part comes first, so that the check is up to date.
        if (rival := _status(target)) and rival.st_size >= file.tell():
            raise _OvertakenError
    with suppress(OSError):  # Without the time, later runs compare the bytes.
        os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))


def _begins_with(log: BinaryIO, copy: Path) -> bool:
    with copy.open("rb") as file:
        return all(log.read(len(chunk)) == chunk for chunk in iter(lambda: file.read(_CHUNK), b""))


def _status(path: Path) -> os.stat_result | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, f"{path} is in the way, and is not a regular file")
    return status


def _make_private_folders(folder: Path) -> None:
    """`mkdir(parents=True)` would leave the parents open to everyone."""
    for each in [*reversed(folder.parents), folder]:
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)
