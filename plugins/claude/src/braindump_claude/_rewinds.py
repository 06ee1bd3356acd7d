"""Find the prompts that were taken back. No row says so: the next one just takes their place."""

from msgspec import Struct

from braindump_core import Entry, Event, Message

from ._rows import TurnPosition, UserRow
from ._user_rows import Kind


class _Input(Struct, gc=False):
    """A prompt or a command that is still part of the conversation."""

    index: int  # Among the thread's entries.
    position: TurnPosition | None
    is_command: bool


class Rewinds:
    """Follows a main thread's entries as they are added."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._inputs: dict[str | None, _Input] = {}  # By the row that each follows.

    def follow(self, row: UserRow, kind: Kind) -> None:
        """Call this before the row's message is added."""
        is_command = kind in ("local_command", "shell_command")
        earlier = self._inputs.get(row.parent_uuid)
        # Version 1.0 hangs one command after another on the same caveat row.
        if earlier and not (is_command and earlier.is_command) and _takes_place(row, earlier):
            self._take_back(earlier)
        is_input = is_command or kind in ("prompt", "skill_command")
        if is_input and (row.parent_uuid or row.turn_position):
            self._inputs.pop(row.parent_uuid, None)
            self._inputs[row.parent_uuid] = _Input(
                len(self._entries), row.turn_position, is_command
            )

    def _take_back(self, replaced: _Input) -> None:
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


def _takes_place(row: UserRow, earlier: _Input) -> bool:
    """For a row with the same parent. If that is none, the chain may just have been lost."""
    if row.turn_position and earlier.position:
        return row.turn_position == earlier.position
    return row.parent_uuid is not None
