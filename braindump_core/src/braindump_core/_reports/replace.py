"""Replace a file without risk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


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
