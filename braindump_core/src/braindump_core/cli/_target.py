"""Open standard output, or what -o names."""

import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .._reports.output import Output, write_error
from .._reports.replace import replace_file
from ._stderr import Stderr

_STDOUT, _STDERR = 1, 2


class _SharedTerminal(Output):
    """Data and a progress bar cannot share a terminal: the bar gives way."""

    stderr: Stderr

    def write(self, data: bytes | str) -> None:
        if self.is_terminal:
            self.stderr.stop_progress()
        super().write(data)


@contextmanager
def open_output(
    path: Path | None, stderr: Stderr, *, folder: Path | None = None
) -> Iterator[Output]:
    try:
        with _open_stream(path) as stream:
            # From here on, not even a plugin's child process can print into the data.
            with suppress(OSError):
                os.dup2(_STDERR, _STDOUT)
            output = _SharedTerminal(stream, folder=folder, on_hint=stderr.hint)
            output.stderr = stderr
            yield output
    except OSError as error:
        raise write_error(path or "the output", error) from error


def _open_stream(path: Path | None) -> AbstractContextManager[BinaryIO]:
    if path is None or str(path) == "-":
        return open(os.dup(_STDOUT), "wb", buffering=1 << 16)
    with suppress(FileNotFoundError):
        status = path.stat()
        if path.is_relative_to("/dev") and os.path.samestat(status, os.fstat(_STDOUT)):
            return _open_stream(None)  # It may be redirected to a file, perhaps to append.
        if not stat.S_ISREG(status.st_mode):
            return open(path, "wb")
    return replace_file(Path(os.path.realpath(path)))
