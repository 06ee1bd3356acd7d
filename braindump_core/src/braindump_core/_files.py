"""Find files without losing any in silence, and replace one without risk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import filter as matching
from pathlib import Path
from typing import BinaryIO

from ._errors import cause_of
from ._problems import Problems


def find_files(folder: Path, pattern: str, problems: Problems) -> list[Path]:
    """List the regular files at any depth whose names match a pattern such as `*.jsonl`.

    Unlike `Path.rglob`, it reports what it cannot enter, and follows symbolic links without
    looping. A folder that does not exist is empty. The order is the same on every run.
    """
    files: list[Path] = []
    visited = set()
    pending = [folder]
    for current in pending:
        try:
            status = current.stat()
            if (identity := (status.st_dev, status.st_ino or current)) in visited:
                continue
            visited.add(identity)
            with os.scandir(current) as scan:
                entries = {entry.name: entry for entry in scan}
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            problems.warn(current, f"cannot be listed ({cause_of(error)}). It was left out.")
            continue
        wanted = set(matching(entries, pattern))
        # Real folders go first, so that a file is found by its own path rather than a link's.
        for name in sorted(entries, key=lambda name: (entries[name].is_symlink(), name)):
            try:
                if entries[name].is_dir():
                    pending.append(current / name)
                elif name in wanted and entries[name].is_file():
                    files.append(current / name)
                elif name in wanted:
                    raise OSError("not a regular file, or a link to nothing")
            except OSError as error:
                if name in wanted:
                    message = f"cannot be read ({cause_of(error)}). It was left out."
                    problems.warn(current / name, message)
    return files


@contextmanager
def replace_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that is private to the user, and appears whole or not at all."""
    temporary = path.with_name(f".braindump-{os.urandom(6).hex()}.tmp")
    nameless = _open_nameless(path.parent)
    try:
        with open(temporary, "xb", opener=_private) if nameless is None else nameless as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if file is nameless:
                # Any `src_dir_fd` makes Python call linkat, which can follow this link.
                os.link(f"/proc/self/fd/{file.fileno()}", temporary, src_dir_fd=file.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _open_nameless(folder: Path) -> BinaryIO | None:
    """On Linux a file can get its name last, so that not even a kill leaves it behind."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # Not every file system can.
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb")
    return None


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
