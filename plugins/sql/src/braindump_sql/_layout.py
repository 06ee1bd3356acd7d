"""Lay a result out for people: as a table or, where that cannot fit, a row at a time."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import TypeGuard

from braindump_core import Output, cell_width, fit, one_line, wrap

from ._result import Result, as_text

GAP = "  "
SAMPLE_ROWS = 1000  # A terminal's widths come from these, so that the other rows can stream.
NARROWEST_TEXT = 16
LONGEST_PATH = 4096
WIDEST_COLUMN = 1000  # In a pipe. A longer text shifts its own row, and pads no other.

# A path that has spaces must begin as one, with a whole folder: `/review a/b` is a prompt.
_PATH = re.compile(r'[^\s"\\/]*[\\/][^\s"]*|(~|\.\.?|[A-Za-z]:|\\)?[\\/][^\s\\/]+[\\/].*')
_FOLDERS = re.compile(r"^.+(?=[\\/].)")
_FOLDERS_IN_TEXT = re.compile(
    r"""(?<![^\s"'=(])(~|[A-Za-z]:)?([\\/]+[\w.@-]+){2,}(?=[\\/]+[\w.])"""
)

Row = tuple[object, ...]


def write_for_people(result: Result, output: Output) -> None:
    layout = _Layout(result, output.width if output.is_terminal else None)
    for line in layout.lines():
        output.write(line.rstrip() + "\n")
    if layout.has_cut:
        output.hint("long text was cut. --json, --csv or a pipe gives it whole.")


class _Layout:
    def __init__(self, result: Result, screen: int | None) -> None:
        self._names = [one_line(name) for name in result.names]
        self._sample = list(islice(result.rows, SAMPLE_ROWS))
        self._rows = chain(self._sample, result.rows)
        self._screen = screen
        self._columns = list(zip(self._names, *self._sample, strict=True))
        self.has_cut = False

    def lines(self) -> Iterator[str]:
        if self._screen is None:
            return self._whole_table()
        widths = [max(cell_width(self._cell(v)) for v in column) for column in self._columns]
        fitted = self._fit(widths, self._screen)
        if len(self._sample) == 1 and fitted != widths:
            return self._whole_record(self._sample[0], self._screen)
        return self._table(fitted, self._rows) if fitted else self._records(self._screen)

    def _fit(self, widths: list[int], screen: int) -> list[int] | None:
        """Narrow the widest text columns until the table fits. None if it cannot."""
        room = screen - len(GAP) * (len(widths) - 1)
        floors = [
            self._narrowest(values, width)
            for (_, *values), width in zip(self._columns, widths, strict=True)
        ]
        for limit in range(screen, -1, -1):
            fitted = [max(min(w, limit), floor) for w, floor in zip(widths, floors, strict=True)]
            if sum(fitted) <= room:
                return fitted
        return None

    def _narrowest(self, values: list[object], width: int) -> int:
        """How far a column may be narrowed. Numbers, times and the names of files stay whole."""
        if not any(map(_is_text, values)):
            return width
        firsts = (value[0] if isinstance(value, list) and value else value for value in values)
        names = (self._cell(_without_folders(path)) for path in firsts if _is_path(path))
        brackets = len('["",…') * any(isinstance(value, list) for value in values)
        return min(width, max([NARROWEST_TEXT, *(cell_width(name) + brackets for name in names)]))

    def _whole_table(self) -> Iterator[str]:
        """Cut nothing. Any row may be the widest, so they wait in a file until the last is seen."""
        widths = list(map(cell_width, self._names))
        with TemporaryFile("w+", encoding="utf-8") as waiting:
            for row in self._rows:
                cells = list(map(self._cell, row))
                for index, cell in enumerate(cells):
                    if len(cell) <= WIDEST_COLUMN:
                        widths[index] = max(widths[index], cell_width(cell))
                waiting.write("\t".join(cells) + "\n")
            waiting.seek(0)
            yield from self._table(widths, (line[:-1].split("\t") for line in waiting))

    def _table(self, widths: list[int], rows: Iterable[Iterable[object]]) -> Iterator[str]:
        to_right = [any(map(_is_number, column)) for column in self._columns]

        def line(row: Iterable[object]) -> str:
            return GAP.join(map(self._padded, row, widths, to_right))

        yield line(self._names)
        yield GAP.join("─" * width for width in widths)
        yield from map(line, rows)
        if not self._sample:
            yield "(no rows)"

    def _records(self, screen: int) -> Iterator[str]:
        labels, room = self._labels(screen)
        for number, row in enumerate(self._rows, 1):
            yield f"─ row {number} ".ljust(screen, "─")
            for label, value in zip(labels, row, strict=True):
                yield label + self._padded(value, room)
        if not self._sample:
            yield from (*labels, "(no rows)")

    def _whole_record(self, row: Row, screen: int) -> Iterator[str]:
        labels, room = self._labels(screen)
        for label, value in zip(labels, row, strict=True):
            for line in wrap(_shown(value), room):
                yield label + line
                label = " " * cell_width(label)

    def _labels(self, screen: int) -> tuple[list[str], int]:
        """The names as a column of their own, and the room that is left beside it."""
        width = min(max(map(cell_width, self._names)), screen // 2)
        labels = [self._padded(name, width) + GAP for name in self._names]
        return labels, max(screen - width - len(GAP), 2)

    def _padded(self, value: object, width: int, to_right: bool = False) -> str:
        text = self._cell(value)
        spare = width - cell_width(text)
        if spare < 0 and self._screen is not None and _is_text(value):
            self.has_cut = True
            text = _shortened(value, width)
            spare = width - cell_width(text)
        return " " * spare + text if to_right else text + " " * spare

    def _cell(self, value: object) -> str:
        return one_line(_shown(value), self._screen and 2 * self._screen)


def _shortened(value: object, width: int) -> str:
    """Cut a path at its start. Other text loses the folders of its paths, and then its end."""
    if _is_path(value):
        return fit(one_line(value)[::-1], width)[::-1]
    if isinstance(value, list):
        value = [_without_folders(item) if _is_path(item) else item for item in value]
    return fit(_FOLDERS_IN_TEXT.sub("…", one_line(_shown(value), LONGEST_PATH)), width)


def _is_path(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and len(value) <= LONGEST_PATH and bool(_PATH.fullmatch(value))


def _without_folders(path: str) -> str:
    return _FOLDERS.sub("…", path)


def _shown(value: object) -> str:
    if isinstance(value, datetime):  # The zone is that of --timezone.
        return value.replace(tzinfo=None).isoformat(" ", "seconds")
    if isinstance(value, float):  # A sum of costs would end in the noise of its last bits.
        value = float(f"{value:.12g}") if abs(value) < 1e6 else value
    return "NULL" if value is None else as_text(value)


def _is_number(value: object) -> bool:
    return type(value) in (int, float, Decimal)


def _is_text(value: object) -> bool:
    return isinstance(value, str | bytes | list | tuple | dict)
