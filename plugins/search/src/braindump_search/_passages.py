"""The texts of a thread that can be searched."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from braindump_core import Entry, Event, Message, ToolResult, ToolUse

Kind = Literal["prompt", "answer", "tool_input", "tool_output"]


class Passage(Struct, gc=False):
    entry: Entry
    kind: Kind
    text: str
    tool: str | None = None


class _ToolNames:
    """Where ids repeat, results answer, in order, the latest response that used the id."""

    def __init__(self) -> None:
        self._waiting: dict[str, deque[str]] = defaultdict(deque)
        self._asked_in: dict[str, object] = {}
        self._answered: dict[str, str] = {}

    def add(self, use: ToolUse, message: Message) -> None:
        response = message.call_id or id(message)
        if self._asked_in.get(use.id) != response:
            self._waiting[use.id].clear()
        self._asked_in[use.id] = response
        self._waiting[use.id].append(use.name)

    def of(self, result: ToolResult) -> str | None:
        if names := self._waiting[result.tool_use_id]:
            self._answered[result.tool_use_id] = names.popleft()
        return self._answered.get(result.tool_use_id)


def passages(entries: list[Entry], with_tools: bool) -> Iterator[Passage]:
    """In log order. Inherited history is left to the session that it was copied from."""
    tool_names = _ToolNames()
    last_typed = ""
    for entry in entries:
        if isinstance(entry, Event):
            # A mid-turn message may be logged as an event alone, or after a message that holds it.
            if entry.kind == "mid_turn_message" and entry.text not in last_typed:
                yield Passage(entry, "prompt", entry.text)
        elif isinstance(entry, Message) and not entry.inherited:
            last_typed = ""
            if entry.origin == "human":
                typed = entry.text if entry.typed is None else entry.typed
                last_typed = "" if entry.opens_turn else typed
                yield Passage(entry, "prompt", typed)
            elif entry.origin == "model":
                yield Passage(entry, "answer", entry.text)
            for block in entry.content if with_tools else ():
                if isinstance(block, ToolUse):
                    tool_names.add(block, entry)
                    yield Passage(entry, "tool_input", _values(block.input), block.name)
                elif isinstance(block, ToolResult):
                    yield Passage(entry, "tool_output", block.text, tool_names.of(block))


def _values(tool_input: Any) -> str:
    """Each text and number on a line of its own, free of the escapes that JSON would add."""
    values = []
    pending = [tool_input]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.values())
        elif isinstance(value, list):
            pending += reversed(value)
        elif not isinstance(value, bool | None):
            values.append(str(value))
    return "\n".join(values)
