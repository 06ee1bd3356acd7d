"""Find the sessions that were active last, without reading the others."""

import heapq
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import chain, takewhile
from typing import Protocol, TypeVar

from braindump_core import History, Session, SessionRef

UNDATED = datetime.min.replace(tzinfo=UTC)
_ANY_TIME = datetime.max.replace(tzinfo=UTC)


class Dated(Protocol):
    agent: str
    session_id: str
    start: datetime | None
    end: datetime | None


T = TypeVar("T", bound=Dated)


def recency(result: Dated) -> tuple[datetime, datetime, str, str]:
    """A key to sort by. It settles ties, so that the order of reading does not."""
    return result.end or UNDATED, result.start or UNDATED, result.agent, result.session_id


def most_recent(
    history: History, refs: list[SessionRef], describe: Callable[[Session], T | None], count: int
) -> list[T]:
    """Describe the `count` sessions that ended last, latest first. None passes a session over.

    A ref knows only a time after which its session has nothing, which in a copied folder is long
    after its end. So this reads on, in growing batches, while any other could have ended later.
    """
    waiting = sorted(refs, key=lambda ref: ref.last_active or _ANY_TIME, reverse=True)
    latest: list[T] = []
    size = count

    def may_be_among_them(ref: SessionRef) -> bool:
        return len(latest) < count or ref.may_reach(latest[-1].end or UNDATED)

    while batch := list(takewhile(may_be_among_them, waiting[:size])):
        described = filter(None, history.map(describe, refs=batch))
        latest = heapq.nlargest(count, chain(latest, described), key=recency)
        waiting, size = waiting[len(batch) :], 4 * size
    return latest
