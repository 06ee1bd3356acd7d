"""Turn the messages of one thread into entries."""

from collections.abc import Container
from datetime import datetime

from braindump_core import Block, Call, Entry, Event, Message, Tokens, ToolResult

from ._parts import (
    DECLINED,
    convert_parts,
    convert_response,
    convert_result,
    convert_thought,
    convert_use,
    parts_of,
    response_in,
    texts_of,
)
from ._prompts import INJECTED, SUMMARY, steering_messages, typed_text, without_hook_context
from ._records import Part, Record, TokenCounts, ToolCall
from ._transcript import Transcript

_INTERRUPTS = ("Request cancelled.", "User cancelled the request.")


class Thread:
    def __init__(
        self, transcript: Transcript, *, is_main: bool, inherited: Container[str] = ()
    ) -> None:
        self.entries: list[Entry] = []
        self.tool_calls: list[ToolCall] = []  # Without the inherited ones.
        self.starts_from_summary = False
        self._is_main = is_main
        self._has_prompt = False
        self._used: set[str] = set()
        self._answered: set[str] = set()
        self._declined: Event | None = None  # An interrupt, unless the model carries on.
        for id_, record in transcript.messages.items():
            message = Message("system", [], record.timestamp, id_)
            message.inherited, message.hidden = id_ in inherited, id_ in transcript.hidden
            is_restated = id_ in transcript.restated
            if record.type == "user":
                self._add_user(message, record, is_restated)
            elif record.type == "gemini":
                self._add_answer(message, record, is_restated)
            else:
                self._add_note(message, record, is_restated)
        self._end_turn()

    def _add_user(self, message: Message, record: Record, is_restated: bool) -> None:
        parts = parts_of(record.content)
        responses = [response for part in parts if (response := response_in(part))]
        if responses:
            self._add_responses(message, responses, is_restated)
            parts = [part for part in parts if "text" in part]
            if not parts:
                return
        message.content = list(convert_parts(parts))
        own = without_hook_context(parts)
        opening = "".join(texts_of(own)[:1]).lstrip()
        events = []
        if opening.startswith(SUMMARY):
            self.starts_from_summary |= not self._has_prompt
            events = [Event("compaction", message.timestamp)]
        elif is_restated or not self._is_main:
            pass
        elif steering := steering_messages(own):
            message.origin, message.opens_turn, message.typed = "human", False, "\n".join(steering)
            events = [Event("mid_turn_message", message.timestamp, text) for text in steering]
        elif own and not responses and not opening.startswith(INJECTED):
            self._end_turn()
            self._has_prompt = True
            typed = typed_text(own, record.display_content)
            message.origin, message.typed = "human", None if typed == message.text else typed
        self._append(message, *events)

    def _add_responses(self, message: Message, responses: list[Part], is_restated: bool) -> None:
        """These repeat the results that the tool calls hold, unless a line was lost."""
        for result in map(convert_response, responses):
            if not is_restated and result.tool_use_id not in self._answered:
                self._add_result(message, result, [], message.timestamp)

    def _add_answer(self, message: Message, record: Record, is_restated: bool) -> None:
        message.role, message.model = "assistant", record.model
        if record.model and not is_restated:
            message.origin, self._declined = "model", None
        calls = record.tool_calls or []
        if is_restated:
            calls = [call for call in calls if call.id not in self._used]
        self._used.update(call.id for call in calls)
        parts = [part for part in parts_of(record.content) if not self._repeats_a_use(part)]
        message.content = [
            *map(convert_thought, record.thoughts or []),
            *convert_parts(parts),
            *map(convert_use, calls),
        ]
        if record.tokens:
            message.call_id = message.id
            tokens = _tokens(record.tokens)
            self._append(message, Call(message.id, tokens, message.timestamp, record.model))
        else:
            self._append(message)
        if not message.inherited:
            self.tool_calls += calls
        for call in calls:
            if finished := convert_result(call):
                self._add_result(message, *finished, call.timestamp or message.timestamp)

    def _repeats_a_use(self, part: Part) -> bool:
        match part:
            case {"functionCall": {"id": str(id_)}}:
                return id_ in self._used
        return False

    def _add_result(
        self, holder: Message, result: ToolResult, media: list[Block], time: datetime | None
    ) -> None:
        self._answered.add(result.tool_use_id)
        message = Message("tool", [result, *media], time, f"{holder.id}:{result.tool_use_id}")
        message.inherited, message.hidden = holder.inherited, holder.hidden
        if result.outcome == "stopped":
            self._append(message, Event("inferred_interrupt", time))
        else:
            self._append(message)
        if result.outcome == "refused" and DECLINED in result.text and not holder.inherited:
            self._declined = Event("interrupt", time)

    def _add_note(self, message: Message, record: Record, is_restated: bool) -> None:
        message.content = list(convert_parts(parts_of(record.content)))
        text, events = message.text, []
        if record.type == "info" and text.strip() in _INTERRUPTS:
            events = [Event("interrupt", message.timestamp)]
        elif record.type == "error" and text.startswith("[API Error"):
            events = [Event("api_error", message.timestamp, text)]
        self._append(message, *([] if is_restated else events))

    def _append(self, message: Message, *consequences: Call | Event) -> None:
        self.entries.append(message)
        if not message.inherited:
            self.entries += consequences

    def _end_turn(self) -> None:
        if self._declined:
            self.entries.append(self._declined)
            self._declined = None


def _tokens(counts: TokenCounts) -> Tokens:
    cached = counts.cached or 0
    uncached = max((counts.input or 0) - cached, 0) + (counts.tool or 0)
    return Tokens(uncached, cached, 0, (counts.output or 0) + (counts.thoughts or 0))
