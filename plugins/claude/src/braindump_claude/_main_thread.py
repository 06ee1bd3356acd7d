"""The main thread: where a person prompts, gives commands and interrupts."""

from typing import Literal

from braindump_core import Event, Message, Text, ToolResult

from ._calls import Counted
from ._queue import Queue
from ._results import words_in_refusal
from ._rewinds import Rewinds
from ._rows import INTERRUPT_MARKERS, AttachmentRow, QueueRow, UserRow
from ._thread import Thread
from ._user_rows import (
    classify,
    command_line,
    command_name,
    is_from_person,
    is_notification,
    own_text,
    row_text,
    shell_line,
)

_EventKind = Literal["skill", "interrupt", "mid_turn_message"]

_PLAN = "Implement the following plan:"
_AFTER_TOOL_SEARCH = Text("Tool loaded.")  # The client's own words.


class MainThread(Thread):
    def __init__(self) -> None:
        super().__init__(is_main=True)
        self.picks_up_earlier_work = False  # It starts from a summary, or from an accepted plan.
        self._has_prompt = False
        self._unanswered_command: Message | None = None
        self._command_was_sent = False  # The log states that it went to the model.
        self._queue = Queue()
        self._rewinds = Rewinds(self.entries)

    def finish(self, counted: Counted) -> None:
        self.entries = self._queue.without_repeats(self.entries)
        super().finish(counted)

    def take_in(self, event: Event) -> None:
        """Put an event of a subagent's into the turn that was open at its time."""
        for position, entry in enumerate(self.entries):
            if entry.timestamp and event.timestamp and entry.timestamp > event.timestamp:
                self.entries.insert(position, event)
                return
        self.entries.append(event)

    def _add_input(self, row: UserRow, message: Message) -> None:
        text = row_text(row, message.content)
        kind = classify(row, text, message.content)
        self._rewinds.follow(row, kind)
        self.entries.append(message)
        if kind == "output":
            self._command_was_sent |= row.turn_origin == "human"
        else:
            if kind == "interrupt" and self._command_was_sent:
                self._note_answer()
            self._unanswered_command, self._command_was_sent = None, False
        match kind:
            case "prompt":
                is_plan = row.plan_content is not None or text.startswith(_PLAN)
                self.picks_up_earlier_work |= is_plan and not self._has_prompt
                self._open_turn(_typed(message, text))
            case "skill_command":
                self._open_turn(_typed(message, command_line(text)))
                self._add_event(message, "skill", command_name(text))
            case "local_command":
                self._unanswered_command = _typed(message, command_line(text))
            case "shell_command":
                self._unanswered_command = _typed(message, shell_line(text))
            case "interrupt":
                self._add_event(message, "interrupt")
            case "summary":
                self.picks_up_earlier_work |= not self._has_prompt
            case "notification" | "output":
                self._note_notification(row, message.text)

    def _add_results(self, row: UserRow, message: Message) -> None:
        self.entries.append(message)
        self._unanswered_command = None
        first = message.content[0]
        is_plain = len(message.content) == 1 and type(first) is ToolResult and first.outcome == "ok"
        if row.user_feedback or not is_plain:
            self._add_words_beside_results(row, message)

    def _add_words_beside_results(self, row: UserRow, message: Message) -> None:
        blocks = [block for block in message.content if block != _AFTER_TOOL_SEARCH]
        texts = [own_text([block]) for block in blocks]
        typed = [t for t in texts if t and t not in INTERRUPT_MARKERS and not is_notification(t)]
        feedback = [words_in_refusal(b, row) for b in blocks if type(b) is ToolResult]
        for text in filter(None, dict.fromkeys([*feedback, "\n".join(typed)])):
            self._add_event(message, "mid_turn_message", text)
        if any(text in INTERRUPT_MARKERS for text in texts):
            self._add_event(message, "interrupt")

    def _add_queued(self, row: AttachmentRow, message: Message) -> None:
        text = own_text(message.content)
        self._queue.attached.add(text)
        if not is_from_person(row.attachment, text):
            super()._add_queued(row, message)
            return
        self.entries.append(_typed(message, text))
        if text:
            self._add_event(message, "mid_turn_message", text)

    def _follow_queue(self, row: QueueRow) -> None:
        if mid_turn_message := self._queue.follow(row):
            self.entries.append(mid_turn_message)

    def _note_answer(self) -> None:
        """A command opens a turn once the model answers it, as it does `/goal` and `!ls`."""
        if self._unanswered_command:
            self._open_turn(self._unanswered_command)
            self._unanswered_command = None

    def _open_turn(self, message: Message) -> None:
        message.opens_turn = self._has_prompt = True
        self.ledger.turn += 1

    def _add_event(self, message: Message, kind: _EventKind, text: str = "") -> None:
        if not message.inherited:
            self.entries.append(Event(kind, message.timestamp, text))


def _typed(message: Message, words: str) -> Message:
    """Make a message the person's. It opens no turn yet."""
    message.origin, message.opens_turn = "human", False
    message.typed = None if words == message.text else words
    return message
