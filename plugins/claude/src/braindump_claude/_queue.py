"""Follow the messages that wait while the model works."""

from collections import deque

from braindump_core import Entry, Event

from ._blocks import convert_content
from ._rows import QueueRow
from ._user_rows import is_notification, own_text


class Queue:
    """In early 2.1 a mid-turn message shows only as its removal from the queue."""

    def __init__(self) -> None:
        self.attached: set[str] = set()  # What newer clients log again, as an attachment.
        self._waiting: deque[str] = deque()
        self._removals: list[Event] = []

    def follow(self, row: QueueRow) -> Event | None:
        """Return the mid-turn message that this row delivers, if any."""
        text = own_text(convert_content(row.content or []))
        if row.operation == "enqueue":
            self._waiting.append(text)
        elif row.operation == "popAll":
            self._waiting.clear()
        elif row.operation in ("dequeue", "remove"):
            if text and text in self._waiting:
                self._waiting.remove(text)
            elif self._waiting:
                oldest = self._waiting.popleft()
                text = text or oldest
            if row.operation == "remove" and text and text[0] != "/" and not is_notification(text):
                self._removals.append(Event("mid_turn_message", row.timestamp, text))
                return self._removals[-1]
        return None

    def without_repeats(self, entries: list[Entry]) -> list[Entry]:
        """Drop the removals of messages that were attached too."""
        repeats = {id(event) for event in self._removals if event.text in self.attached}
        return [entry for entry in entries if id(entry) not in repeats] if repeats else entries
