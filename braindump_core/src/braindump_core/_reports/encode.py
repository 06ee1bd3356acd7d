"""Write JSON and CSV, an item at a time."""

import csv
from collections.abc import Iterable

import msgspec

from .._model.errors import NOT_ENCODED, cause_of
from .._model.problems import Problems
from .output import Output
from .text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
_ENCODER = msgspec.json.Encoder()


def encode_json(value: object, problems: Problems, where: str) -> bytes:
    """Encode what came from a session. What JSON cannot hold gives a warning, and no bytes."""
    try:
        # msgspec's plain `encode` crashes the process if memory runs out.
        _ENCODER.encode_into(value, encoded := bytearray())
        return bytes(encoded)
    except (TypeError, ValueError, RecursionError, MemoryError) as error:
        cause = f"{type(error).__name__}: {cause_of(error):.200}"
        message = f"cannot be written as JSON ({cause}). It was left out."
        error.problem_code = NOT_ENCODED  # type: ignore[union-attr]
        problems.warn(where, message, error)
        return b""


def write_json(
    output: Output, document: object, items: Iterable[bytes | list[bytes]], *, pretty: bool = False
) -> None:
    """Write `document`, whose last value is an empty list, with encoded `items` streamed into it.

    The document may be just `[]`. `pretty` indents by two spaces. A large item may come as a list
    of pieces, which under `pretty` must be indented already.
    """
    outline = msgspec.json.encode(document)
    head, _, tail = (msgspec.json.format(outline) if pretty else outline).rpartition(b"[]")
    close = b"\n" + b"  " * tail.count(b"\n") if pretty else b""
    indent = close + b"  " if pretty else b""
    # Nothing is written until the first item is at hand, so a run that fails early prints nothing.
    lead = head + b"["
    for item in filter(None, items):
        output.write(lead + indent)
        if isinstance(item, list):
            for piece in item:
                output.write(piece.replace(b"\n", indent) if pretty else piece)
        else:
            output.write(_indented(item, indent) if pretty else item)
        lead = b","
        del item  # Or it would live on while the next one is made.
    output.write((close if lead == b"," else lead) + b"]" + tail + b"\n")


def _indented(item: bytes, indent: bytes) -> bytes:
    try:
        return msgspec.json.format(item).replace(b"\n", indent)
    except (MemoryError, RecursionError):  # Better on one line than lost.
        return item


def write_csv(output: Output, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a header and rows. Text is made `printable`, and stays text in a spreadsheet."""
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return str(value).lower() if isinstance(value, bool) else value
