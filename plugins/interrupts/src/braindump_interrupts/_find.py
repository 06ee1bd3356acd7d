"""Find the interrupted turns, and what each was doing when it was stopped."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from braindump_core import (
    Entry,
    Event,
    History,
    Message,
    Session,
    Tokens,
    ToolResult,
    Turn,
    tool_runs,
)

_UNDATED = datetime.min.replace(tzinfo=UTC)


class RunningTool(Struct):
    name: str
    input: Any
    refused: bool = False  # It had asked for permission, and never ran.


class SubagentUsage(Struct):
    description: str
    api_calls: int
    tokens: Tokens
    tokens_unknown: bool


class Interrupt(Struct):
    """Where the conversations exporter has a field of the same name, it means the same."""

    agent: str
    session_id: str
    turn: int
    timestamp: datetime | None
    working_dir: str | None
    user_text: str
    mid_turn_messages: list[str]
    running_tools: list[RunningTool]
    post_interrupt_text: str
    interrupt_inferred: bool
    duration_seconds: float | None
    api_calls: int
    tokens: Tokens
    tokens_unknown: bool
    estimated_input_tokens: int | None
    tools: dict[str, int]
    subagents: list[SubagentUsage]


def find_interrupts(history: History) -> list[Interrupt]:
    """Newest first, across sessions."""
    found = []
    for session in history.sessions(any_start=True):
        found += [
            _describe(session, turn)
            for turn in history.turns(session)
            if turn.interrupted and history.selection.covers(turn.timestamp)
        ]
        del session  # Or it would live on while the next one is parsed.
    return sorted(found, key=lambda interrupt: interrupt.timestamp or _UNDATED)[::-1]


def _describe(session: Session, turn: Turn) -> Interrupt:
    return Interrupt(
        agent=session.agent,
        session_id=session.id,
        turn=turn.index,
        timestamp=turn.timestamp,
        working_dir=session.working_dir,
        user_text=turn.user_text,
        mid_turn_messages=turn.mid_turn_messages,
        running_tools=_running_tools(turn.entries),
        post_interrupt_text=turn.post_interrupt_text or "",
        interrupt_inferred=turn.interrupt_inferred,
        duration_seconds=turn.duration_seconds,
        api_calls=turn.api_calls,
        tokens=turn.tokens,
        tokens_unknown=turn.tokens_unknown,
        estimated_input_tokens=turn.estimated_input_tokens,
        tools=turn.tools,
        subagents=[
            SubagentUsage(run.subagent.description, run.api_calls, run.tokens, run.tokens_unknown)
            for run in turn.subagents
        ],
    )


def _running_tools(entries: list[Entry]) -> list[RunningTool]:
    """The tools that were refused, stopped or unanswered in the last response that was stopped."""
    response: set[int] = set()  # Its messages.
    stopped = response
    call_id, answered = None, False
    for entry in entries:
        if isinstance(entry, Event) and entry.kind in ("interrupt", "inferred_interrupt"):
            stopped = response
        elif isinstance(entry, Message):
            if entry.origin == "model":
                # The model went on, so whatever was refused before did not end the turn.
                if entry.call_id != call_id or (answered and call_id is None):
                    response = set()
                call_id, answered = entry.call_id, False
            response.add(id(entry))
            answered = answered or any(isinstance(block, ToolResult) for block in entry.content)
    return [
        RunningTool(run.use.name, run.use.input, refused=outcome == "refused")
        for run in tool_runs(entries)
        if run.use and id(run.message) in stopped
        if (outcome := run.results[0].outcome if run.results else None) not in ("ok", "failed")
    ]
