"""List sessions for people, a line each."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from braindump_core import History, cell_width, fit, one_line

from ._style import BOLD, CYAN, DIM, HIGHLIGHT, Line, project_name
from ._summary import Summary
from ._words import Match, Words

_ONE_LINE, _ROOMY, _WIDE = 72, 100, 130  # Widths of the terminal.
_USUAL_ID = 14  # A longer one takes its room from its own title, not from all.


class _Column(Struct):
    heading: str
    cells: list[str]
    widest: int = 20
    style: str = ""
    is_figure: bool = False


def session_table(
    history: History,
    summaries: list[Summary],
    width: int,
    *,
    words: Words | None = None,
    with_failures: bool = False,
) -> Iterator[Line]:
    """In a narrow terminal, each title gets a line of its own."""
    columns = _columns(history, summaries, width, with_failures or width >= _WIDE)
    gap = "  " if width >= _ROOMY else " "
    cells = [_aligned(column) for column in columns]
    titles = ["Title", *(summary.title or "(no prompt)" for summary in summaries)]
    for row, title in enumerate(titles):
        styles = [column.style if row else BOLD for column in columns]
        line = [(each[row] + gap, style) for each, style in zip(cells, styles, strict=True)]
        if width >= _ONE_LINE:
            room = width - sum(cell_width(text) for text, _ in line) - (gap == " ")
            yield [*line, (" " * (gap == " ") + fit(title, room), "" if row else BOLD)]
        else:
            yield line
            yield from [[("  " + fit(title, width - 2), "")]] if row else []
        if row and words and (match := summaries[row - 1].match):
            yield _reason(match, words, width)


def _columns(
    history: History, summaries: list[Summary], width: int, with_failures: bool
) -> list[_Column]:
    def each(cell: Callable[[Summary], str]) -> list[str]:
        return [one_line(cell(summary)) for summary in summaries]

    longest_name = 24 if width >= _WIDE else 16 if width >= _ROOMY else 10
    names = each(lambda summary: fit(project_name(summary.project), longest_name))
    failures = _Column("Failed", each(lambda summary: f"{summary.failures:,}"), is_figure=True)
    return [
        _Column("Session", each(lambda s: history.short_id(s.session_id)), _USUAL_ID, CYAN),
        _times(history, summaries, width),
        _Column("Agent", each(lambda summary: summary.agent), style=DIM),
        _Column("Project", names, longest_name),
        _Column("Turns", each(lambda summary: f"{summary.turns:,}"), is_figure=True),
        *([failures] if with_failures else []),
        _Column("Cost", each(lambda summary: str(summary.cost)), is_figure=True),
    ]


def _times(history: History, summaries: list[Summary], width: int) -> _Column:
    """Where room is short, the year goes into the heading. Of several years, the hours go."""
    times = [each.end and each.end.astimezone(history.selection.timezone) for each in summaries]
    known = [time for time in times if time]
    zone = f" {known[0]:%Z}" if len({time.tzname() for time in known}) == 1 else ""
    if width >= _ROOMY:
        heading, form = f"Last active{zone}", "%Y-%m-%d %H:%M"
    elif len({time.year for time in known}) == 1:
        heading, form = f"{known[0].year}{zone}", "%m-%d %H:%M"
    else:
        heading, form = "Active", "%Y-%m-%d"
    return _Column(heading, [f"{time:{form}}" if time else "?" for time in times], style=DIM)


def _aligned(column: _Column) -> list[str]:
    cells = [column.heading, *column.cells]
    width = max(size for size in map(cell_width, cells) if size <= column.widest)
    padded = ((cell, " " * (width - cell_width(cell))) for cell in cells)
    return [space + cell if column.is_figure else cell + space for cell, space in padded]


def _reason(match: Match, words: Words, width: int) -> Line:
    where = f"  {match.place}{'' if match.turn is None else f' in turn {match.turn}'}: "
    pieces = words.split(fit(match.excerpt, width - len(where)))
    return [(where, DIM), *((text, HIGHLIGHT if n % 2 else DIM) for n, text in enumerate(pieces))]
