"""Turn the lines of one thread into messages, calls and events."""

from datetime import datetime

from msgspec import Struct

from braindump_core import Block, Call, Entry, Event, Message, Origin, Problems, Text

from ._blocks import convert_model_item, convert_output, convert_parts
from ._calls import find_calls, to_tokens
from ._catalog import Catalog, ThreadLog
from ._copies import count_inherited
from ._prompts import is_message_of, prompt_in, skill_in, typed_part
from ._records import (
    AgentMail,
    Compaction,
    Item,
    Line,
    MessageItem,
    ModelItem,
    RolledBack,
    TaskComplete,
    TaskStarted,
    ToolOutput,
    ToolSearchOutput,
    TurnAborted,
    TurnContext,
    UsageRecord,
)
from ._rollouts import Rollout, read_lines


class _Task(Struct, gc=False):
    """From `task_started` to its end. One that only compacts or runs `!ls` has no prompt."""

    has_prompt: bool = False
    has_answer: bool = False


class _Response(Struct, gc=False):
    call: Call
    messages: list[Message]


class Thread:
    def __init__(self, log: ThreadLog, catalog: Catalog, problems: Problems) -> None:
        self.log = log
        self.entries: list[Entry] = []
        self.finished_at: datetime | None = None
        self.end: datetime | None = None
        self._inherited = False
        self._model: str | None = None
        self._ids: set[str] = set()
        self._task: _Task | None = None  # Old versions log no tasks.
        self._user_message: Message | None = None  # The one that a prompt event would refer to.
        self._unanswered_prompt: str | None = None
        self._unbilled: list[Message] = []
        self._response: _Response | None = None  # The latest of this turn.
        self._early_call: Call | None = None  # Version 0.39 logs usage before its items.
        self._visible: list[tuple[int | None, Message]] = []  # With their lines' ordinals.
        for rollout in log.rollouts:
            self._add_file(rollout, catalog, problems)
        self._finish()

    def _add_file(self, rollout: Rollout, catalog: Catalog, problems: Problems) -> None:
        header, lines = rollout.header, read_lines(rollout, problems)
        calls = find_calls(lines, header)
        inherited = 0 if rollout.part else count_inherited(header, lines, calls, catalog)
        if header.history_base and header.history_base.end_ordinal_exclusive is not None:
            self._hide_from(header.history_base.end_ordinal_exclusive)
        for position, line in enumerate(lines):
            if position in (0, inherited):
                self._inherited = position < inherited
                self._set_task(None)
            if position in calls:
                self._add_call(calls[position], line)
            elif isinstance(line.payload, Item):
                self._add_item(line.payload, line)
            else:
                self._add_event(line.payload, line)
        times = [self.end, *(line.timestamp for line in lines)]
        self.end = max(filter(None, times), default=None)

    def _finish(self) -> None:
        """Only now is it settled what each prompt says."""
        is_delegated = self.log.header.is_delegated
        entries, self.entries = self.entries, []
        for entry in entries:
            self.entries.append(entry)
            if type(entry) is Message and entry.origin == "human":
                if is_delegated:
                    entry.origin, entry.typed = "system", None
                elif not (entry.opens_turn or entry.inherited):
                    text = entry.typed or ""
                    self.entries.append(Event("mid_turn_message", entry.timestamp, text))

    # Messages

    def _add_item(self, item: Item, line: Line) -> None:
        if type(item) is MessageItem:
            if item.role == "assistant":
                self._add_answer(convert_parts(item.content), item, line)
            else:
                self._add_input(item, line)
        elif isinstance(item, ModelItem):
            default_id = f"{self.log.header.id}:{len(self.entries)}"
            self._add_answer(convert_model_item(item, default_id), item, line)
        elif isinstance(item, ToolOutput | ToolSearchOutput):
            self._add_message("tool", convert_output(item), line, item.id)
        elif type(item) is AgentMail:
            texts: list[Block] = [Text(part.text) for part in item.content or () if part.text]
            self._add_message("system", texts, line, item.id)

    def _add_answer(self, content: list[Block], item: Item, line: Line) -> None:
        message = self._add_message("model", content, line, item.id)
        message.model = self._model
        self._user_message = self._unanswered_prompt = None
        if self._task:
            self._task.has_answer = True
        if self._early_call:
            message.call_id = self._early_call.id
        else:
            self._unbilled.append(message)

    def _add_input(self, item: MessageItem, line: Line) -> None:
        message = self._add_message("system", convert_parts(item.content), line, item.id)
        if item.role != "user":
            return
        if item.is_typed:
            self._mark_prompt(message, message.text)
        elif skill := skill_in(message):
            self._note(Event("skill", line.timestamp, skill))
        self._user_message = message

    def _add_prompt_event(self, prompt: str, line: Line) -> None:
        message, self._user_message = self._user_message, None
        if message and is_message_of(prompt, message):
            self._mark_prompt(message, prompt)
        elif prompt != self._unanswered_prompt:  # Else a second event reports the same prompt.
            self._mark_prompt(self._add_message("system", [Text(prompt)], line), prompt)

    def _mark_prompt(self, message: Message, prompt: str) -> None:
        message.typed, self._unanswered_prompt = typed_part(prompt), prompt
        if message.origin == "human":  # Both the message and an event may say so.
            return
        message.origin = "human"
        message.opens_turn = not (self._task and self._task.has_prompt)
        if self._task:
            self._task.has_prompt = True
        if message.opens_turn:
            self._forget_response()

    def _add_message(
        self, origin: Origin, content: list[Block], line: Line, logged_id: str | None = None
    ) -> Message:
        message_id = self._claim(logged_id) or ""
        message = Message(origin, content, line.timestamp, message_id, inherited=self._inherited)
        self.entries.append(message)
        self._visible.append((line.ordinal, message))
        return message

    def _claim(self, logged_id: str | None) -> str | None:
        """Use a logged id once only: some gateways give every response the same."""
        if not logged_id or logged_id in self._ids:
            return None
        self._ids.add(logged_id)
        return logged_id

    # Calls

    def _add_call(self, record: UsageRecord, line: Line) -> None:
        call_id = self._claim(record.response_id) or f"{self.log.header.id}:{len(self.entries)}"
        call = Call(call_id, to_tokens(record.usage), line.timestamp, record.model or self._model)
        for message in self._unbilled:
            message.call_id, message.model = call.id, call.model
            message.request_id = record.response_id
        self._early_call = None if self._unbilled or self._task else call
        self._response, self._unbilled = _Response(call, self._unbilled), []
        self._note(call)

    def _add_compaction(self, compaction: Compaction, line: Line) -> None:
        """Without a summary the server made it, and the call before it may be any other."""
        response, call_id = self._response, None
        if response and (
            compaction.message or compaction.compaction_response_id == response.call.id
        ):
            response.call.purpose, call_id = "compaction", response.call.id
            for message in response.messages:  # The summary, which answers no prompt.
                message.origin, message.role = "system", "assistant"
        self._forget_response()
        self._note(Event("compaction", line.timestamp))
        if compaction.message:
            self._add_message("system", [Text(compaction.message)], line).call_id = call_id

    def _forget_response(self) -> None:
        self._unbilled, self._response, self._early_call = [], None, None

    # Events

    def _add_event(self, event: object, line: Line) -> None:
        if type(event) is TurnContext:
            self._model, self._early_call = event.model or self._model, None
        elif type(event) is TaskStarted:
            self._set_task(_Task())
        elif type(event) is TaskComplete:
            if event.error:
                self._note(Event("api_error", line.timestamp, event.error.message or "API error"))
            if not self._inherited:
                self.finished_at = line.timestamp
            self._set_task(None)
        elif type(event) is TurnAborted:
            task = self._task
            if event.reason == "interrupted" and (not task or task.has_prompt or task.has_answer):
                self._note(Event("interrupt", line.timestamp))
            self._set_task(None)
        elif type(event) is Compaction:
            self._add_compaction(event, line)
        elif type(event) is RolledBack:
            self._hide_turns(event.num_turns)
        elif (prompt := prompt_in(event)) is not None:
            self._add_prompt_event(prompt, line)

    def _set_task(self, task: _Task | None) -> None:
        self._task, self._user_message, self._unanswered_prompt = task, None, None
        self._forget_response()

    def _note(self, entry: Call | Event) -> None:
        if not self._inherited:
            self.entries.append(entry)

    def _hide_turns(self, count: int) -> None:
        while count and self._visible:
            _, message = self._visible.pop()
            message.hidden = True
            count -= message.origin == "human"

    def _hide_from(self, ordinal: int) -> None:
        while self._visible and (last := self._visible[-1][0]) is not None and last >= ordinal:
            self._visible.pop()[1].hidden = True
