"""Apply a function to sessions in order: here, or in workers where that pays."""

import os
import time
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, TypeVar

from .._model.discovery import SessionRef
from .._model.session import Session
from .run import Run

if TYPE_CHECKING:
    from .history import History

T = TypeVar("T")

MOST_JOBS = 8
TRIAL_SECONDS = 0.04  # Read here for this long, to learn how long the rest will take.
WORTH_WORKERS_SECONDS = 0.25


def map_sessions(
    history: "History", run: Run, function: Callable[[Session], T], refs: Sequence[SessionRef]
) -> Generator[list[T], None, None]:
    """Yield what `Run.apply` gives for each ref."""
    jobs = run.jobs or min(usable_cores(), MOST_JOBS)
    pace = _Pace(len(refs))
    for done, ref in enumerate(refs):
        left = len(refs) - done
        if jobs > 1 and left > 1 and (run.jobs or pace.is_slow(done)):
            from .pool import map_in_workers  # Small runs should not pay for multiprocessing.

            yield from map_in_workers(history, run, function, refs[done:], min(jobs, left))
            return
        yield run.apply(function, ref)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Pace:
    """Times the sessions after the first, which also pays for loading plugins and prices."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._started = 0.0

    def is_slow(self, done: int) -> bool:
        """Whether the sessions that are left would take long enough for workers to pay."""
        if done <= 1:
            self._started = time.monotonic()
            return False
        spent = time.monotonic() - self._started
        still_to_spend = spent / (done - 1) * (self._total - done)
        return spent > TRIAL_SECONDS and still_to_spend > WORTH_WORKERS_SECONDS
