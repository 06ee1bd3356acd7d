"""Lay a result out for people: as a table or, where that cannot fit, a row at a time."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice

from rich.cells import cell_len, chop_cells, set_cell_size

from braindump_core import Output, one_line, printable

from ._result import Result, as_text

GAP = "  "
SAMPLE_ROWS = 1000  # The widths come from these, so that the other rows can stream.
NARROWEST_TEXT = 16
WIDEST_PADDING = 60  # In a file or a pipe, where nothing is cut.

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
        widths = [max(_width(self._cell(v)) for v in column) for column in self._columns]
        if self._screen is None:
            return self._table([min(width, WIDEST_PADDING) for width in widths])
        fitted = self._fit(widths, self._screen)
        if len(self._sample) == 1 and fitted != widths:
            return self._whole_record(self._sample[0], self._screen)
        return self._table(fitted) if fitted else self._records(self._screen)

    def _fit(self, widths: list[int], screen: int) -> list[int] | None:
        """Narrow the widest text columns until the table fits. Numbers and times stay whole."""
        room = screen - len(GAP) * (len(widths) - 1)
        cuttable = [any(map(_is_text, values)) for _, *values in self._columns]
        for limit in range(max(screen, NARROWEST_TEXT), NARROWEST_TEXT - 1, -1):
            fitted = [
                min(width, limit) if cut else width
                for width, cut in zip(widths, cuttable, strict=True)
            ]
            if sum(fitted) <= room:
                return fitted
        return None

    def _table(self, widths: list[int]) -> Iterator[str]:
        to_right = [any(map(_is_number, column)) for column in self._columns]

        def line(row: Iterable[object]) -> str:
            return GAP.join(map(self._padded, row, widths, to_right))

        yield line(self._names)
        yield GAP.join("─" * width for width in widths)
        yield from map(line, self._rows)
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
            for line in printable(_shown(value)).expandtabs(4).split("\n"):
                for piece in chop_cells(line, room) or [""]:
                    yield label + piece
                    label = " " * cell_len(label)

    def _labels(self, screen: int) -> tuple[list[str], int]:
        """The names as a column of their own, and the room that is left beside it."""
        width = min(max(map(cell_len, self._names)), screen // 2)
        labels = [self._padded(name, width) + GAP for name in self._names]
        return labels, max(screen - width - len(GAP), 2)

    def _padded(self, value: object, width: int, to_right: bool = False) -> str:
        text = self._cell(value)
        spare = width - _width(text)
        if spare < 0 and self._screen is not None and _is_text(value):
            self.has_cut = True
            return set_cell_size(text, max(width - 1, 0)) + "…"
        return " " * spare + text if to_right else text + " " * spare

    def _cell(self, value: object) -> str:
        return one_line(_shown(value), self._screen and 2 * self._screen)


def _shown(value: object) -> str:
    if isinstance(value, datetime):  # The zone is that of --timezone.
        return value.replace(tzinfo=None).isoformat(" ", "seconds")
    return "NULL" if value is None else as_text(value)


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _is_number(value: object) -> bool:
    return type(value) in (int, float, Decimal)


def _is_text(value: object) -> bool:
    return isinstance(value, str | bytes | list | tuple | dict)
