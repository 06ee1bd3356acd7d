"""Apply a function to sessions, holding one at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .._model.discovery import SessionRef
from .._model.session import Session
from .run import Run

T = TypeVar("T")


def map_in_process(
    run: Run, function: Callable[[Session], T], refs: Iterable[SessionRef]
) -> Iterator[list[T]]:
    return (apply(run, function, ref) for ref in refs)


def apply(run: Run, function: Callable[[Session], T], ref: SessionRef) -> list[T]:
    """The function's result in a list, which is empty if the ref gave no session."""
    session = run.read(ref)
    return [function(session)] if session else []
