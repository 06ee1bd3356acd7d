"""Find the passages that match, a session at a time."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from braindump_core import History, Session, Turn

from ._passages import Kind, passages
from ._snippet import cut_snippet


class Match(Struct):
    agent: str
    session_id: str
    title: str | None
    working_dir: str | None
    turn: int | None  # None before the first prompt, and in a subagent that no turn launched.
    subagent_id: str | None
    timestamp: datetime | None
    kind: Kind
    tool: str | None
    snippet: list[str]  # The pieces at odd positions are what matched.

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"snippet": "".join(self.snippet)}


def find_matches(
    history: History, pattern: re.Pattern[str], with_tools: bool, snippet_length: int
) -> Iterator[list[Match]]:
    """The matches of each session that has any: one for a passage, however often it matches."""
    for session in history.sessions(any_start=True, newest_first=True):
        if matches := list(_search(history, session, pattern, with_tools, snippet_length)):
            yield matches
        del session  # Or it would live on while the next one is parsed.


def _search(
    history: History,
    session: Session,
    pattern: re.Pattern[str],
    with_tools: bool,
    snippet_length: int,
) -> Iterator[Match]:
    turn_of = None
    for subagent, entries in session.threads():
        for passage in passages(entries, with_tools):
            time = passage.entry.timestamp
            if (
                passage.text
                and history.selection.covers(time)
                and (found := pattern.search(passage.text))
            ):
                if turn_of is None:
                    turn_of = _turn_indexes(history.turns(session))
                yield Match(
                    agent=session.agent,
                    session_id=session.id,
                    title=session.title,
                    working_dir=session.working_dir,
                    turn=turn_of.get(id(subagent or passage.entry)),
                    subagent_id=subagent.id if subagent else None,
                    timestamp=time,
                    kind=passage.kind,
                    tool=passage.tool,
                    snippet=cut_snippet(found, snippet_length),
                )


def _turn_indexes(turns: list[Turn]) -> dict[int, int]:
    """The turn of each entry of the main thread, and of each subagent, by the object's `id`."""
    return {
        id(part): turn.index
        for turn in turns
        for part in (*turn.entries, *(run.subagent for run in turn.subagents))
    }
