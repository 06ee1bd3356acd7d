"""The list for people."""

import os
from collections.abc import Iterable
from datetime import tzinfo

from braindump_core import Output, one_line, printable

from ._find import Match

INDENT = "    "
SHORTEST_SNIPPET = 30
BOLD, DIM, HIGHLIGHT = "1", "2", "1;31"


def snippet_length(output: Output) -> int:
    return max(output.width - len(INDENT), SHORTEST_SNIPPET)


def write_listing(output: Output, sessions: Iterable[list[Match]], zone: tzinfo | None) -> None:
    colour = output.is_terminal and not os.environ.get("NO_COLOR")

    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour and style else text

    for number, matches in enumerate(sessions):
        first = matches[0]
        lines = [""] if number else []
        lines.append(paint(f"{first.agent} {one_line(first.session_id)}", BOLD))
        lines.append(one_line(first.working_dir or "unknown project"))
        if first.title:
            lines.append(one_line(first.title, output.width))
        for match in matches:
            pieces = enumerate(map(printable, match.snippet))
            lines.append(paint(f"  {_place(match, zone)}", DIM))
            lines.append(INDENT + "".join(paint(text, HIGHLIGHT * (n % 2)) for n, text in pieces))
        output.write("\n".join(lines) + "\n")


def _place(match: Match, zone: tzinfo | None) -> str:
    parts = [] if match.turn is None else [f"turn {match.turn}"]
    # At the calendar's edge a change of zone may overflow.
    if match.timestamp and 1 < match.timestamp.year < 9999:
        parts.append(f"{match.timestamp.astimezone(zone):%Y-%m-%d %H:%M %Z}")
    parts.append(match.kind.replace("tool_", f"{match.tool or 'tool'} "))
    if match.subagent_id:
        parts.append(f"subagent {match.subagent_id}")
    return one_line(", ".join(parts))
