"""Run rules over many strings at once.

A pattern that must try every position of a text is twenty times slower than a search for a fixed
word, and most strings are so short that starting a search costs more than running it. So strings
are joined, and searched for each rule's clues. A rule then sees one string, and where they stand.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain
from typing import NamedTuple

_BATCH_SIZE = 200_000  # In characters. It fits in the processor's cache.
_RARE = b"k:~@pufhbgc"  # Nearly every clue has one of these. The earlier, the better to search for.

# A word in lower case that overlaps no other clue, or a function that lists places in the ASCII
# bytes of a batch.
Clue = bytes | Callable[[bytes], list[int]]
Clues = tuple[Clue, ...]


class Span(NamedTuple):
    """A stretch of text to replace with `[REDACTED:kind]`."""

    start: int
    end: int
    kind: str


class Rule(NamedTuple):
    """A way to find secrets. `find` gets a string, its `fold`, and the places of its clues."""

    clues: Clues
    find: Callable[[str, bytes, list[int]], Iterable[Span]]


def scan(texts: Iterable[str], rules: Sequence[Rule]) -> dict[str, list[Span]]:
    """Return the strings in which something was found, with the finds in the order of the rules."""
    finds: dict[str, list[Span]] = {}
    every_clue = frozenset(clue for rule in rules for clue in rule.clues)
    for batch in _batches(texts):
        joined = b"\n".join([text.encode("ascii", "replace") for text in batch])
        folded = joined.lower()
        starts = [0, *accumulate(len(text) + 1 for text in batch)]
        places = _places_of_words(folded, every_clue)
        places |= {clue: clue(joined) for clue in every_clue if callable(clue)}
        hits: dict[Clues, list[tuple[str, bytes, list[int]]]] = {}
        for clues, find in rules:
            if clues not in hits:  # Many rules have the same clues.
                ahead = sorted(chain.from_iterable(map(places.__getitem__, clues)))
                hits[clues] = [
                    (batch[index], folded[starts[index] : starts[index + 1] - 1], own)
                    for index, own in _by_string(ahead, starts)
                ]
            for hit in hits[clues]:
                for span in find(*hit):
                    finds.setdefault(hit[0], []).append(span)
    return finds


def fold(text: str) -> bytes:
    """Lower case with one byte for each character, so that positions carry over."""
    return text.encode("ascii", "replace").lower()


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    """A verbose pattern for bytes, compiled when it is first needed: `--help` needs none."""
    return re.compile(pattern.encode(), re.VERBOSE)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    yield batch


def _places_of_words(folded: bytes, clues: frozenset[Clue]) -> dict[Clue, list[int]]:
    places: dict[Clue, list[int]] = defaultdict(list)
    for pattern, words in _word_patterns(clues):
        for found in pattern.finditer(folded):
            word = words[(found.lastindex or 0) - 1]
            places[word].append(found.end() - len(word))
    return places


@cache
def _word_patterns(clues: frozenset[Clue]) -> list[tuple[re.Pattern[bytes], list[bytes]]]:
    """Words that share a rare character share one pass over the text, which stops only at that.

    For `key` and `token` the pattern is `k(?:ey(?<=key)()|en(?<=token)())`.
    """
    groups: defaultdict[bytes, list[bytes]] = defaultdict(list)
    for word in sorted(clue for clue in clues if isinstance(clue, bytes)):
        groups[bytes([next((rare for rare in _RARE if rare in word), word[0])])].append(word)
    patterns = []
    for rare, words in groups.items():
        ends = (b"%b(?<=%b)()" % (re.escape(w.partition(rare)[2]), re.escape(w)) for w in words)
        patterns.append((re.compile(b"%b(?:%b)" % (re.escape(rare), b"|".join(ends))), words))
    return patterns


def _by_string(places: list[int], starts: list[int]) -> Iterator[tuple[int, list[int]]]:
    """Turn sorted places in a batch into the index of each string, and the places in it."""
    first = 0
    while first < len(places):
        index = bisect_right(starts, places[first]) - 1
        start, last = starts[index], bisect_left(places, starts[index + 1], first)
        yield index, [place - start for place in places[first:last]]
        first = last
