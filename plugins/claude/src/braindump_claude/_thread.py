"""Turn the rows of one thread into entries."""

import re
from datetime import datetime, timedelta

from braindump_core import Block, Entry, Event, Message, Text, ToolResult, ToolUse

from ._blocks import convert_content, loose_blocks
from ._calls import Counted, Ledger
from ._queue import Queue
from ._results import words_in_refusal
from ._rewinds import Rewinds
from ._rows import (
    INTERRUPT_MARKERS,
    SYNTHETIC,
    AssistantRow,
    AttachmentRow,
    ChainRow,
    QueueRow,
    SystemRow,
    UserRow,
)
from ._user_rows import (
    classify,
    command_line,
    command_name,
    element,
    is_from_person,
    is_notification,
    own_text,
    row_text,
)

_TASK_ID = re.compile(r"<(?:task|agent)-id>([^<]*)</")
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
        self._command_was_sent = False  # The log states that it went to the model.
        self._queue = Queue()
        self._rewinds = Rewinds(self.entries)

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
        elif type(row) is QueueRow and (message := self._queue.follow(row)):
            self.entries.append(message)

    def finish(self, counted: Counted) -> None:
        """`counted` identifies the calls of the threads that come before this one."""
        self.entries = self.ledger.settle(self._queue.without_repeats(self.entries), counted)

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
        refusal = ""
        for block in blocks:
            if type(block) is ToolResult:
                message.origin = "tool"
                if block.outcome == "refused":
                    refusal = block.text
                if block.tool_use_id in self.launch_ids:
                    self.launch_rows[id(block)] = row
        if message.origin == "tool":
            self.entries.append(message)
            self._unanswered_command = None
            if (
                (refusal or row.user_feedback or len(blocks) > 1)
                and self._is_main
                and not inherited
            ):
                self._add_words_beside_result(row, blocks, refusal)
        elif self._is_main:
            self._interpret(row, message, row_text(row, blocks))
        else:
            self.entries.append(message)
            if self.opening_text is None or (self._brief_is_inherited and not inherited):
                self.opening_text, self._brief_is_inherited = own_text(blocks), inherited
            else:
                self._note_notification(row, message.text)

    def _interpret(self, row: UserRow, message: Message, text: str) -> None:
        kind = classify(row, text, message.content)
        self._rewinds.follow(row, kind)
        self.entries.append(message)
        if kind == "output":
            self._command_was_sent |= row.turn_origin == "human"
        else:
            if kind == "interrupt" and self._command_was_sent:
                self._note_answer()
            self._unanswered_command, self._command_was_sent = None, False
        event = None
        match kind:
            case "prompt":
                self._open_turn(
                    message, text, row.plan_content is not None or text.startswith(_PLAN)
                )
            case "skill_command":
                self._open_turn(message, command_line(text), from_plan=False)
                event = Event("skill", row.timestamp, command_name(text))
            case "local_command":
                self._note_command(message, command_line(text))
            case "shell_command":
                self._note_command(message, "!" + element(text, "bash-input"))
            case "interrupt":
                event = Event("interrupt", row.timestamp)
            case "summary":
                self.picks_up_earlier_work |= not self._has_prompt
            case "notification" | "output":
                self._note_notification(row, message.text)
        if event and not message.inherited:
            self.entries.append(event)

    def _open_turn(self, message: Message, typed: str, from_plan: bool) -> None:
        message.origin = "human"
        message.typed = None if typed == message.text else typed
        self.picks_up_earlier_work |= from_plan and not self._has_prompt
        self._has_prompt = True
        self.ledger.turn += 1

    def _note_command(self, message: Message, typed: str) -> None:
        message.origin, message.opens_turn, message.typed = "human", False, typed
        self._unanswered_command = message

    def _note_answer(self) -> None:
        """A command opens a turn once the model answers it, as it does `/goal` and `!ls`."""
        if self._unanswered_command:
            self._unanswered_command.opens_turn = self._has_prompt = True
            self._unanswered_command = None
            self.ledger.turn += 1

    def _add_words_beside_result(self, row: UserRow, blocks: list[Block], refusal: str) -> None:
        texts = [own_text([block]) for block in blocks if block != _AFTER_TOOL_SEARCH]
        typed = [t for t in texts if t and t not in INTERRUPT_MARKERS and not is_notification(t)]
        for text in dict.fromkeys([words_in_refusal(refusal, row), "\n".join(typed)]):
            if text:
                self.entries.append(Event("mid_turn_message", row.timestamp, text))
        if any(text in INTERRUPT_MARKERS for text in texts):
            self.entries.append(Event("interrupt", row.timestamp))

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
        queued = row.attachment
        blocks = loose_blocks(queued.prompt)
        text = own_text(blocks)
        self._queue.attached.add(text)
        from_person = is_from_person(queued, text)
        if not from_person:
            self._note_notification(row, text)
        if queued.command_mode != "prompt":
            return
        message = Message("system", blocks, row.timestamp, row.uuid or "", row.parent_uuid)
        message.opens_turn, message.inherited = False, inherited
        self.entries.append(message)
        if from_person and self._is_main:
            message.origin, message.typed = "human", None if text == message.text else text
            if text and not inherited:
                self.entries.append(Event("mid_turn_message", row.timestamp, text))

    def _note_notification(self, row: ChainRow, text: str) -> None:
        if not (task_ids := _TASK_ID.findall(text)):
            return
        # An attachment bears the time when it was queued, which may be before this turn began.
        times = [row.timestamp, *(e.timestamp + _INSTANT for e in self.entries[-1:] if e.timestamp)]
        for task_id in task_ids:
            self.notified.setdefault(task_id, max(filter(None, times), default=None))
