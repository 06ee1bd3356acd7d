"""The source for Codex CLI."""

from braindump_core import Discovery, Home, Problems, Session, SessionRef, hookimpl

from ._discover import discover
from ._session import read_session

WORKER_SAFE = True


@hookimpl
def discover_sessions(homes: list[Home], problems: Problems) -> Discovery:
    return discover(homes, problems)


@hookimpl
def parse_session(ref: SessionRef, problems: Problems) -> Session | None:
    return read_session(ref.id, ref.notes, problems)
