"""Find the prompts that were taken back. No row says so: the next one just takes their place."""

from msgspec import Struct

from braindump_core import Entry, Event, Message

from ._rows import TurnPosition, UserRow


class _Input(Struct, gc=False):
    """A prompt or a command that is still part of the conversation."""

    index: int  # Among the thread's entries.
    position: TurnPosition | None


class Rewinds:
    """Follows a main thread's entries as they are added."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._inputs: dict[str | None, _Input] = {}  # By the row that each follows.

    def note_input(self, row: UserRow) -> None:
        """Remember the latest entry, which the person typed."""
        if row.parent_uuid or row.turn_position:
            self._inputs[row.parent_uuid] = _Input(len(self._entries) - 1, row.turn_position)

    def follow(self, row: UserRow) -> None:
        """Before a row is added, see if it takes the place of an earlier input."""
        if not (replaced := self._inputs.get(row.parent_uuid)):
            return
        # A row without a parent may also be one whose chain was lost.
        if (row.turn_position or not row.parent_uuid) and row.turn_position != replaced.position:
            return
        while self._inputs.popitem()[1] is not replaced:
            pass
        messages = [e for e in self._entries[replaced.index :] if type(e) is Message]
        prompts = [each for each in messages if each.origin == "human" and each.opens_turn]
        if len(prompts) == 1 and not any(each.role == "assistant" for each in messages):
            # Esc before the first token puts the prompt back in the editor, and logs nothing.
            if not prompts[0].inherited:
                self._entries.append(Event("inferred_interrupt"))
        elif prompts:
            for message in messages:
                message.hidden = True
