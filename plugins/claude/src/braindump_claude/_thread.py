"""Turn the rows of one thread into entries."""

import re
from collections import deque
from datetime import datetime, timedelta

from braindump_core import Block, Entry, Event, Message, Text, ToolResult, ToolUse

from ._blocks import INTERRUPT_MARKERS, convert_content, loose_blocks
from ._calls import Counted, Ledger
from ._rows import SYNTHETIC, AssistantRow, AttachmentRow, ChainRow, QueueRow, SystemRow, UserRow
from ._user_rows import NOTIFICATION, classify, command_line, command_name, element, own_text

_TASK_ID = re.compile(r"<task-id>([^<]*)</task-id>")
_PLAN = "Implement the following plan:"
_AFTER_TOOL_SEARCH = Text("Tool loaded.")  # The client's own words.
_INSTANT = timedelta(microseconds=1)


class Thread:
    """Give it rows with `add`, in file order, then call `finish`."""

    def __init__(self, *, is_main: bool) -> None:
        self.entries: list[Entry] = []
        self.opening_text: str | None = None
        self.picks_up_earlier_work = False  # It starts from a summary, or from an accepted plan.
        self.launch_ids: set[str] = set()
        self.launch_rows: dict[int, UserRow] = {}  # By the identity of the result that each holds.
        self.notified: dict[str, datetime | None] = {}  # When each background task ended.
        self._is_main = is_main
        self.ledger = Ledger(is_main=is_main)
        self._has_prompt = self._brief_is_inherited = False
        self._unanswered_command: Message | None = None
        self._queue: deque[str] = deque()
        self._taken_from_queue: list[Event] = []
        self._attached_prompts: set[str] = set()

    def add(self, row: ChainRow, inherited: bool = False) -> None:
        if type(row) is AssistantRow:
            self._add_assistant(row, inherited)
        elif type(row) is UserRow:
            self._add_user(row, inherited)
        elif type(row) is AttachmentRow:
            if row.attachment.type == "queued_command":
                self._add_queued_command(row, inherited)
        elif type(row) is SystemRow:
            if not inherited:
                self._add_system(row)
        elif type(row) is QueueRow:
            self._follow_queue(row)

    def finish(self, counted: Counted) -> None:
        """`counted` identifies the calls of the threads that come before this one."""
        # Newer clients log a mid-turn message twice, and the attachment comes second.
        twice = {id(e) for e in self._taken_from_queue if e.text in self._attached_prompts}
        if twice:
            self.entries = [entry for entry in self.entries if id(entry) not in twice]
        self.entries = self.ledger.settle(self.entries, counted)

    def _add_assistant(self, row: AssistantRow, inherited: bool) -> None:
        blocks = convert_content(row.message.content)
        message = Message(
            "model", blocks, row.timestamp, row.uuid or "", row.parent_uuid, "assistant"
        )
        message.request_id, message.inherited = row.request_id or None, inherited
        self.entries.append(message)
        if row.message.model != SYNTHETIC:
            message.model = row.message.model
            self._note_answer()
            if call := self.ledger.record(row, message):
                self.entries.append(call)
        elif row.is_api_error_message or message.text == "No response requested.":
            message.origin = "system"
        if row.is_api_error_message and not inherited:
            self._add_api_error(row, message.text)
        for block in blocks:
            if type(block) is ToolUse and block.kind == "subagent":
                self.launch_ids.add(block.id)

    def _add_user(self, row: UserRow, inherited: bool) -> None:
        blocks = convert_content(row.message.content, row)
        message = Message("system", blocks, row.timestamp, row.uuid or "", row.parent_uuid)
        message.inherited = inherited
        self.entries.append(message)
        for block in blocks:
            if type(block) is ToolResult:
                message.origin = "tool"
                if block.tool_use_id in self.launch_ids:
                    self.launch_rows[id(block)] = row
        if message.origin == "tool":
            self._unanswered_command = None
            if self._is_main and len(blocks) > 1 and not inherited:
                self._add_words_beside_result(row, blocks)
            return
        text = row.message.content if isinstance(row.message.content, str) else own_text(blocks)
        if self._is_main:
            self._interpret(row, message, text)
        elif self.opening_text is None or (self._brief_is_inherited and not inherited):
            self.opening_text, self._brief_is_inherited = text, inherited
        elif NOTIFICATION in text:
            self._note_notification(row, text)

    def _interpret(self, row: UserRow, message: Message, text: str) -> None:
        kind = classify(row, text, message.content)
        if kind != "output":
            self._unanswered_command = None
        event = None
        match kind:
            case "prompt":
                self._open_turn(message, text, bool(row.plan_content) or text.startswith(_PLAN))
            case "skill_command":
                self._open_turn(message, command_line(text), from_plan=False)
                event = Event("skill", row.timestamp, command_name(text))
            case "local_command":
                message.origin, message.opens_turn = "human", False
                message.typed = command_line(text)
                self._unanswered_command = message
            case "shell_command":
                message.origin, message.opens_turn = "human", False
                message.typed = "!" + element(text, "bash-input")
            case "interrupt":
                event = Event("interrupt", row.timestamp)
            case "summary":
                self.picks_up_earlier_work |= not self._has_prompt
            case "notification" | "output":
                self._note_notification(row, text)
        if event and not message.inherited:
            self.entries.append(event)

    def _open_turn(self, message: Message, typed: str, from_plan: bool) -> None:
        message.origin = "human"
        message.typed = None if typed == message.text else typed
        self.picks_up_earlier_work |= from_plan and not self._has_prompt
        self._has_prompt = True
        self.ledger.turn += 1

    def _note_answer(self) -> None:
        """A few local commands, such as /goal, make the model answer."""
        if self._unanswered_command:
            self._unanswered_command.opens_turn = self._has_prompt = True
            self._unanswered_command = None

    def _add_words_beside_result(self, row: UserRow, blocks: list[Block]) -> None:
        text = own_text([block for block in blocks if block != _AFTER_TOOL_SEARCH])
        if text in INTERRUPT_MARKERS:
            self.entries.append(Event("interrupt", row.timestamp))
        elif text:
            self.entries.append(Event("mid_turn_message", row.timestamp, text))

    def _add_system(self, row: SystemRow) -> None:
        if row.subtype == "compact_boundary":
            self.entries.append(Event("compaction", row.timestamp))
        elif row.subtype == "api_error":
            error = row.error if isinstance(row.error, dict) else {}
            self._add_api_error(row, str(error.get("formatted") or error.get("status") or ""))

    def _add_api_error(self, row: ChainRow, text: str) -> None:
        self._note_answer()
        self.entries.append(Event("api_error", row.timestamp, text or "API error"))

    def _add_queued_command(self, row: AttachmentRow, inherited: bool) -> None:
        blocks = loose_blocks(row.attachment.prompt)
        text = own_text(blocks)
        self._attached_prompts.add(text)
        if row.attachment.command_mode != "prompt":
            self._note_notification(row, text)
            return
        message = Message("human", blocks, row.timestamp, row.uuid or "", row.parent_uuid)
        message.opens_turn, message.inherited = False, inherited
        self.entries.append(message)
        if not self._is_main:
            message.origin = "system"
        elif not inherited:
            self.entries.append(Event("mid_turn_message", row.timestamp, text))

    def _follow_queue(self, row: QueueRow) -> None:
        """In early 2.1 a mid-turn message shows only as its removal from the queue."""
        text = own_text(convert_content(row.content or []))
        if row.operation == "enqueue":
            self._queue.append(text)
        elif row.operation == "popAll":
            self._queue.clear()
        elif row.operation in ("dequeue", "remove"):
            if text and text in self._queue:
                self._queue.remove(text)
            elif self._queue:
                oldest = self._queue.popleft()
                text = text or oldest
            if row.operation == "remove" and text and not text.startswith(("/", NOTIFICATION)):
                self._taken_from_queue.append(Event("mid_turn_message", row.timestamp, text))
                self.entries.append(self._taken_from_queue[-1])

    def _note_notification(self, row: ChainRow, text: str) -> None:
        # An attachment bears the time when it was queued, which may be before this turn began.
        times = [row.timestamp, *(e.timestamp + _INSTANT for e in self.entries[-1:] if e.timestamp)]
        for task_id in _TASK_ID.findall(text):
            self.notified.setdefault(task_id, max(filter(None, times), default=None))
