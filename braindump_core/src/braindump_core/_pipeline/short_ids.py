"""Shorten session ids as far as they stay apart."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable

_SHORTEST = 8
_KEPT_WHOLE = 14  # Such an id is a date and a number, whose prefix the next session will share.


def shortener(ids: Iterable[str]) -> Callable[[str], str]:
    """Make a function that cuts an id to a prefix which no other of `ids` has, in any case."""
    known = sorted(session_id.lower() for session_id in ids)

    def shorten(session_id: str) -> str:
        wanted = session_id.lower()
        first, after = bisect_left(known, wanted), bisect_right(known, wanted)
        if len(session_id) <= _KEPT_WHOLE or after - first != 1:
            return session_id
        neighbours = known[max(first - 1, 0) : first] + known[after : after + 1]
        for length in range(_SHORTEST, len(wanted)):
            prefix = wanted[:length]
            if prefix[-1].isalnum() and not any(other.startswith(prefix) for other in neighbours):
                return session_id[:length]
        return session_id

    return shorten
