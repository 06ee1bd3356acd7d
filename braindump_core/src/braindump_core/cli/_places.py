"""Say where a source looked, in few lines."""

import os
from collections.abc import Sequence
from pathlib import Path

from .._reports.text import plural

_MOST_SHOWN = 4


def describe_places(searched: Sequence[Path | str]) -> list[str]:
    """The places that exist or, if none does, the first; and a count of the others."""
    shown = [str(place) for place in searched if os.path.exists(place)][:_MOST_SHOWN]
    shown = shown or [f"{place} (not there)" for place in searched[:1]]
    if others := len(searched) - len(shown):
        shown[-1] += f", and {plural(others, 'other place')}"
    return shown
