"""What the finders share.

A pattern that must try every position of a text is twenty times slower than a search for a fixed
word. So each finder looks for its words first, and tries its patterns only there.
"""

from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of text to replace with `[REDACTED:kind]`."""

    start: int
    end: int
    kind: str


def fold(text: str) -> bytes:
    """Lower case with one byte for each character, so that positions carry over."""
    return text.encode("ascii", "replace").lower()


def positions(folded: bytes, words: tuple[bytes, ...]) -> list[int]:
    """Where any of the words begins, in order."""
    found = []
    for word in words:
        position = folded.find(word)
        while position >= 0:
            found.append(position)
            position = folded.find(word, position + 1)
    return sorted(found)
