"""`--json` and `--csv`."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec

from braindump_core import Output, printable


def write_report(output: Output, rows: Sequence[object], total: object) -> None:
    output.write(msgspec.json.encode({"rows": rows, "total": total}) + b"\n")


def write_csv(output: Output, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)
    output.write(text.getvalue())


def _cell(value: object) -> object:
    if isinstance(value, str):
        text = printable(value)
        # The apostrophe keeps a spreadsheet from running the text as a formula.
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:f}"
    return msgspec.to_builtins(value) if isinstance(value, datetime) else value
