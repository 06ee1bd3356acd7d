"""Read JSON and JSON Lines files as they really are on disk."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar, overload

from .._model.errors import cause_of
from .._model.problems import Problems
from .decode import (
    DECODE_FAILURES,
    OUT_OF_MEMORY,
    RECORD_LIMIT,
    TOO_LARGE,
    decode_json,
    decoder_for,
)
from .salvage import salvage

T = TypeVar("T")
Opener = Callable[[Path], IO[bytes]]

_CHUNK = 1 << 20
_UTF_16 = "is UTF-16, not UTF-8, and was left out. Save it as UTF-8."


def open_log(path: Path) -> IO[bytes]:
    return open(path, "rb", buffering=1 << 18)


@overload
def read_jsonl(
    path: Path, record_type: type[T], problems: Problems, *, opener: Opener = ...
) -> Iterator[T]: ...
@overload
def read_jsonl(
    path: Path, record_type: object, problems: Problems, *, opener: Opener = ...
) -> Iterator[Any]: ...
def read_jsonl(
    path: Path, record_type: Any, problems: Problems, *, opener: Opener = open_log
) -> Iterator[Any]:
    """Yield each line as `record_type`: a msgspec struct, or a union of tagged ones.

    Never raises for a bad file or line: it recovers what it can, and reports the rest. Records
    with an unknown tag are passed over in silence. `opener` can decompress, like `gzip.open`.
    """
    decode = decoder_for(record_type).decode
    number = 0
    try:
        with opener(path) as file:
            for number, line in enumerate(iter(partial(file.readline, _CHUNK), b""), 1):
                if len(line) == _CHUNK and not line.endswith(b"\n"):
                    line = _read_long_line(file, line, partial(problems.skip, path, line=number))
                try:
                    record = decode(line)
                except DECODE_FAILURES:
                    if number == 1 and _is_utf_16(line):
                        problems.warn(path, _UTF_16)
                        return
                else:
                    yield record
                    continue
                yield from salvage(line, record_type, partial(problems.skip, path, line=number))
    except MemoryError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        lost = f"All after line {number}" if number else "It"
        problems.warn(path, f"cannot be read ({cause_of(error)}). {lost} was left out.")


@overload
def read_json(path: Path, record_type: type[T], problems: Problems) -> T | None: ...
@overload
def read_json(path: Path, record_type: object, problems: Problems) -> Any: ...
def read_json(path: Path, record_type: Any, problems: Problems) -> Any:
    """Read a file that is one record. If it cannot be read, report that and return None."""
    try:
        if path.stat().st_size > RECORD_LIMIT:
            raise ValueError(TOO_LARGE)
        data = path.read_bytes()
        if not _is_utf_16(data):
            return decode_json(data, record_type)
        problems.warn(path, _UTF_16)
    except (OSError, ValueError, MemoryError) as error:
        problems.warn(path, f"cannot be read ({cause_of(error)}). It was left out.")
    return None


def _is_utf_16(start: bytes) -> bool:
    return json.detect_encoding(start) in ("utf-16", "utf-16-le")


def _read_long_line(file: IO[bytes], chunk: bytes, skip: Callable[[str], None]) -> Any:
    """Finish a line in bounded memory. One past the limit is drained, and reads as blank."""
    line = bytearray()
    try:
        while True:
            line += chunk if line else chunk.lstrip(b"\0")
            if len(line) > RECORD_LIMIT + len(b"\r\n"):
                skip(TOO_LARGE)
                break
            if not chunk or chunk.endswith(b"\n"):
                return line
            chunk = file.readline(_CHUNK)
    except MemoryError:
        skip(OUT_OF_MEMORY)
    del line
    while chunk and not chunk.endswith(b"\n"):
        chunk = file.readline(_CHUNK)
    return b""
