"""Turn the lines of one thread into messages, calls and events."""

from collections import Counter
from datetime import datetime

from msgspec import Struct

from braindump_core import Block, Call, Entry, Event, Message, Origin, Problems, Text

from ._blocks import convert_output, convert_parts, convert_reasoning
from ._calls import find_calls, make_call
from ._catalog import Catalog, ThreadLog
from ._copies import count_inherited
from ._prompts import begins_goal_round, is_message_of, prompt_in, skill_in, typed_part
from ._records import (
    AgentMail,
    BuiltInCall,
    Compaction,
    Goal,
    GoalUpdated,
    Item,
    ItemCompleted,
    Line,
    MessageItem,
    Reasoning,
    ReviewEntered,
    ReviewExited,
    RolledBack,
    Settings,
    SettingsApplied,
    TaskComplete,
    TaskStarted,
    ToolCall,
    ToolEnd,
    ToolOutput,
    ToolSearchOutput,
    TurnAborted,
    TurnContext,
    UsageRecord,
)
from ._rollouts import Rollout, read_lines
from ._runs import Run, Runs
from ._tools import convert_call


class Review(Struct, gc=False):
    """A `/review`. A subagent does the work, and this thread repeats its events and its answer."""

    prompt: Message
    turn_id: str | None
    has_reviewer: bool = False  # A task of the reviewer's was seen, so it had a log.
    answers: list[Message] = []


class _Task(Struct, gc=False):
    """From `task_started` to its end. One that only compacts or runs `!ls` is none of these."""

    has_prompt: bool = False
    has_answer: bool = False
    is_requested: bool = False  # By a `/goal` or a `/review` before it.
    model_set_goal: bool = False


class _Response(Struct, gc=False):
    call: Call
    messages: list[Message]


class Thread:
    def __init__(self, log: ThreadLog, catalog: Catalog, problems: Problems) -> None:
        self.log = log
        self.entries: list[Entry] = []
        self.finished_at: datetime | None = None
        self.end: datetime | None = None
        self.runs = Runs()
        self.reviews: list[Review] = []
        self.root_turn_id: str | None = None  # The main thread's turn in which a subagent began.
        self.calls_by_branch: Counter[str] = Counter()
        self._inherited = False
        self._model: str | None = None
        self._cwd = log.header.cwd
        self._settings = Settings()
        self._turn_id: str | None = None
        self._goal: tuple[str, float | None] | None = None
        self._review: Review | None = None  # Until its task ends.
        self._awaits_brief = False  # The reviewer's, which is logged here like a prompt.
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
                self._settings = Settings(header.model_provider, self._settings.service_tier)
                self._set_task(None)
            if position in calls:
                self._add_call(calls[position], line)
            elif isinstance(line.payload, Item):
                self._add_item(line.payload, line)
            else:
                self._add_event(line.payload, line)
        if header.git and header.git.branch:
            self.calls_by_branch[header.git.branch] += sum(at >= inherited for at in calls)
        times = [self.end, *(line.timestamp for line in lines)]
        self.end = max(filter(None, times), default=None)

    def _finish(self) -> None:
        """Only now is it settled what each prompt says, and how each tool call ended."""
        self.runs.finish()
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
        elif type(item) is Reasoning:
            self._add_answer([convert_reasoning(item)], item, line)
        elif isinstance(item, (ToolCall, BuiltInCall)):
            self._add_tool_call(item, line)
        elif isinstance(item, (ToolOutput, ToolSearchOutput)):
            self._add_output(item, line)
        elif type(item) is AgentMail:
            texts: list[Block] = [Text(part.text) for part in item.content or () if part.text]
            self._add_message("system", texts, line, item.id)

    def _add_tool_call(self, item: ToolCall | BuiltInCall, line: Line) -> None:
        use_id = item.call_id or item.id or f"{self.log.header.id}:{len(self.entries)}"
        use, script = convert_call(item, use_id, self._cwd)
        self.runs.add_call(Run(use, script, self._turn_id, self._inherited))
        self._add_answer([use], item, line)
        if self._task and "create_goal" in (" ".join(script.tools) if script else use.name):
            self._task.model_set_goal = True

    def _add_output(self, item: ToolOutput | ToolSearchOutput, line: Line) -> None:
        result, media = convert_output(item)
        if isinstance(item, ToolOutput) and item.name == "goal_objective":
            self._add_message("system", [Text(result.text)], line, item.id)
            self._expect_answer()
        else:
            self.runs.add_result(result)
            self._add_message("tool", [result, *media], line, item.id)

    def _add_answer(self, content: list[Block], item: Item, line: Line) -> None:
        message = self._add_message("model", content, line, item.id)
        message.model = self._model
        self._user_message = self._unanswered_prompt = None
        if self._task:
            self._task.has_answer = True
        if self._review:
            self._review.answers.append(message)
        if self._early_call:
            message.call_id = self._early_call.id
        else:
            self._unbilled.append(message)

    def _add_input(self, item: MessageItem, line: Line) -> None:
        message = self._add_message("system", convert_parts(item.content), line, item.id)
        if item.role != "user":
            return
        text = message.text
        if item.is_typed:
            self._mark_prompt(message, text)
        elif skill := skill_in(text):
            self._note(Event("skill", line.timestamp, skill))
        elif begins_goal_round(text) or item.has_kind("goal.internal_context"):
            self._expect_answer()
        self._user_message = message

    def _add_prompt_event(self, prompt: str, line: Line) -> None:
        message, self._user_message = self._user_message, None
        if self._awaits_brief:
            self._awaits_brief = False
        elif message and is_message_of(prompt, message):
            self._mark_prompt(message, prompt)
        elif prompt != self._unanswered_prompt:  # Else a second event reports the same prompt.
            self._mark_prompt(self._add_message("system", [Text(prompt)], line), prompt)

    def _mark_prompt(self, message: Message, prompt: str) -> None:
        message.typed, self._unanswered_prompt = typed_part(prompt), prompt
        if message.origin == "human":  # Both the message and an event may say so.
            return
        message.origin = "human"
        if task := self._task:
            message.opens_turn, task.has_prompt = not (task.has_prompt or task.has_answer), True
        if message.opens_turn:
            self._review, self._awaits_brief = None, False
            self._forget_response()

    def _add_command(self, command: str, line: Line) -> Message:
        """Add a command that makes the model work, and that the client logs only as an event."""
        message = self._add_message("system", [Text(command)], line)
        self._mark_prompt(message, command)
        return message

    def _add_goal(self, goal: Goal, line: Line) -> None:
        """The client logs the goal again at each change of its status or its count of tokens."""
        known, self._goal = self._goal, (goal.objective, goal.created_at)
        if known == self._goal or goal.status != "active":
            return
        header = self.log.header
        born = header.timestamp.timestamp() if header.timestamp else 0
        is_origins = header.forked_from_id and not known and (goal.created_at or born) < int(born)
        if not (is_origins or (self._task and self._task.model_set_goal)):
            self._add_command(f"/goal {goal.objective}", line)

    def _add_review(self, review: ReviewEntered, turn_id: str | None, line: Line) -> None:
        self._set_task(self._task and _Task())  # A review replaces whatever task was running.
        prompt = self._add_command(f"/review {review.user_facing_hint or ''}".rstrip(), line)
        self._review, self._awaits_brief = Review(prompt, turn_id), True
        if not self._inherited:
            prompt.id = f"{self.log.header.id}:review:{len(self.reviews)}"
            self.reviews.append(self._review)

    def _expect_answer(self) -> None:
        if self._task:
            self._task.is_requested = True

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
        call = make_call(call_id, record, line.timestamp, self._model, self._settings)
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
        if self._task and not self._task.is_requested:  # It may come before the task's prompt.
            self._task.has_answer = False
        self._forget_response()
        self._note(Event("compaction", line.timestamp))
        if compaction.message:
            self._add_message("system", [Text(compaction.message)], line).call_id = call_id

    def _forget_response(self) -> None:
        self._unbilled, self._response, self._early_call = [], None, None

    # Events

    def _add_event(self, event: object, line: Line) -> None:
        turn_id = None
        if (prompt := prompt_in(event)) is not None:
            self._add_prompt_event(prompt, line)
            return
        if type(event) is ItemCompleted:
            turn_id, event = event.turn_id, event.item
        if type(event) is TurnContext:
            self._model, self._early_call = event.model or self._model, None
            self._cwd = event.cwd or self._cwd
        elif type(event) is TaskStarted:
            self._start_task(event)
        elif type(event) is TaskComplete or type(event) is TurnAborted:
            self._end_task(event, line)
        elif type(event) is SettingsApplied and (settings := event.thread_settings):
            provider = settings.model_provider_id or self._settings.model_provider_id
            self._settings = Settings(provider, settings.service_tier)
        elif isinstance(event, ToolEnd):
            self.runs.add_event(event, turn_id or event.turn_id or self._turn_id)
        elif type(event) is Compaction:
            self._add_compaction(event, line)
        elif type(event) is RolledBack:
            self._hide_turns(event.num_turns)
        elif type(event) is GoalUpdated and event.goal:
            self._add_goal(event.goal, line)
        elif isinstance(event, ReviewEntered):
            self._add_review(event, turn_id, line)
        elif isinstance(event, ReviewExited):
            self._awaits_brief = False

    def _start_task(self, start: TaskStarted) -> None:
        self._turn_id = start.turn_id
        if not self._inherited:
            self.root_turn_id = self.root_turn_id or start.root_turn_id
        if self._review and start.root_turn_id:
            if start.root_turn_id == self._review.turn_id:
                self._review.has_reviewer = True
            else:  # The client stopped before the review did.
                self._review, self._awaits_brief = None, False
        self._set_task(_Task(is_requested=self._review is not None))

    def _end_task(self, end: TaskComplete | TurnAborted, line: Line) -> None:
        task = self._task
        if isinstance(end, TaskComplete):
            if end.error:
                self._note(Event("api_error", line.timestamp, end.error.message or "API error"))
            if not self._inherited:
                self.finished_at = line.timestamp
        elif end.reason == "interrupted":
            self.runs.interrupted_turns.add(self._turn_id)
            if not task or task.has_prompt or task.has_answer or task.is_requested:
                self._note(Event("interrupt", line.timestamp))
        self._review, self._awaits_brief = None, False
        self._set_task(None)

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
