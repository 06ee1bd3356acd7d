"""Turn the messages of one stored session into entries."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from braindump_core import Call, Entry, Event, Message, Text

from ._parts import (
    DECLINED,
    convert_file,
    convert_parts,
    convert_result,
    convert_tokens,
    convert_use,
    to_time,
)
from ._records import (
    Assistant,
    CompactionPart,
    Part,
    SessionInfo,
    StepFinish,
    StepStart,
    StoredMessage,
    SubtaskPart,
    TextPart,
    TokenCounts,
    ToolPart,
    User,
)


class Launch(Struct, gc=False):
    tool_use_id: str
    session_id: str
    description: str | None


class _Step(Struct, gc=False):
    """The parts that one request produced. Nearly every message is one step."""

    parts: list[Part] = []
    tokens: TokenCounts | None = None


class Thread:
    def __init__(
        self,
        info: SessionInfo,
        messages: list[StoredMessage],
        inherited: dict[str, str],
        *,
        is_main: bool = True,
    ) -> None:
        self.info, self.inherited = info, inherited
        self.entries: list[Entry] = []
        self.launches: list[Launch] = []
        self.starts_with_copies = any(
            first.info.time.created < (info.time.created or 0) for first in messages[:1]
        )
        self._is_main = is_main
        self._providers: Counter[str] = Counter()
        self._has_turn = False
        self._busy_until = 0  # When the open turn's latest answer was complete.
        self._follows_injected = False
        self._compacts_on_request = False
        self._declined: Event | None = None  # An interrupt, unless the model carries on.
        undone = False
        for stored in messages:
            undone = undone or (info.revert is not None and stored.id == info.revert.message_id)
            message = Message("system", [], to_time(stored.info.time.created), stored.id)
            message.inherited, message.hidden = stored.id in inherited, undone
            if isinstance(stored.info, User):
                self._add_user(message, stored.info, stored.parts)
            else:
                self._add_assistant(message, stored.info, stored.parts)
            self._follows_injected = isinstance(stored.info, User) and message.origin == "system"
        self._end_turn()

    @property
    def provider(self) -> str | None:
        return max(self._providers, key=self._providers.__getitem__, default=None)

    def _add_user(self, message: Message, info: User, parts: list[Part]) -> None:
        message.content = list(convert_parts(parts))
        typed = [
            p.text for p in parts if isinstance(p, TextPart) and not (p.synthetic or p.ignored)
        ]
        typed = typed or [part.prompt for part in parts if isinstance(part, SubtaskPart)]
        events = []
        if compaction := next((part for part in parts if isinstance(part, CompactionPart)), None):
            self._compacts_on_request = compaction.auto is False
            events = [Event("compaction", message.timestamp)]
        elif typed and self._is_main:
            text = "\n".join(typed)
            message.origin, message.typed = "human", None if text == message.text else text
            if self._has_turn and info.time.created < self._busy_until:
                message.opens_turn = False
                events = [Event("mid_turn_message", message.timestamp, text)]
            else:
                self._end_turn()
                self._has_turn = not message.inherited
        self._append(message, *events)

    def _add_assistant(self, message: Message, info: Assistant, parts: list[Part]) -> None:
        message.role, message.parent_id = "assistant", info.parent_id
        if self._is_shell_escape(info, parts):
            message.content = [_shell_text(part) for part in parts if isinstance(part, ToolPart)]
            self._append(message)
            return
        # /compact is no part of the turn before it: stopping it interrupts no answer.
        is_in_turn = not (info.summary and self._compacts_on_request)
        self._busy_until = (info.time.completed or 0) if is_in_turn and not info.error else 0
        if not info.summary:
            self._declined = None
            if info.provider_id and not message.inherited:
                self._providers[info.provider_id] += 1
        message.model = info.model_id
        for number, step in enumerate(_steps(info, parts), 1):
            id_ = message.id if number == 1 else f"{message.id}:{number}"
            self._add_step(replace(message, id=id_), info, step)
        if info.error and not message.inherited:
            time = to_time(info.time.completed) or message.timestamp
            if info.error.name != "MessageAbortedError":
                text = info.error.data and info.error.data.message
                self.entries.append(Event("api_error", time, text or info.error.name))
            elif is_in_turn:
                self.entries.append(Event("interrupt", time))

    def _is_shell_escape(self, info: Assistant, parts: list[Part]) -> bool:
        """`!ls` is stored as an answer, though no request was made."""
        return (
            self._follows_injected
            and not info.error
            and any(isinstance(part, ToolPart) and part.tool != "task" for part in parts)
            and not any(isinstance(part, StepStart | StepFinish) for part in parts)
            and not convert_tokens(info.tokens, self.info.version)
        )

    def _add_step(self, message: Message, info: Assistant, step: _Step) -> None:
        tools = [part for part in step.parts if isinstance(part, ToolPart)]
        for tool in tools:
            self._note_launch(tool, message)
        message.content = list(convert_parts(step.parts))
        tokens = convert_tokens(step.tokens, self.info.version)
        if not info.summary and (message.content or tokens):
            message.origin = "model"
        if not tools:  # With tools, it is complete only once they have run.
            message.finished_at = to_time(info.time.completed)
        if tokens:
            message.call_id = message.id
            call = Call(message.id, tokens, message.timestamp, info.model_id)
            call.purpose = "compaction" if info.summary else "answer"
            self._append(message, call)
        else:
            self._append(message)
        for tool in tools:
            self._add_result(message, tool)

    def _note_launch(self, tool: ToolPart, message: Message) -> None:
        child = tool.state.metadata.session_id if tool.state.metadata else None
        if tool.tool == "task" and child and isinstance(child, str) and not message.inherited:
            description = convert_use(tool).argument("description")
            self.launches.append(Launch(tool.call_id, child, description))

    def _add_result(self, holder: Message, tool: ToolPart) -> None:
        if not (result := convert_result(tool)):
            return
        time = to_time(tool.state.time.end if tool.state.time else None) or holder.timestamp
        media = map(convert_file, tool.state.attachments or [])
        message = Message("tool", [result, *media], time, f"{holder.id}:{tool.call_id}", holder.id)
        message.inherited, message.hidden = holder.inherited, holder.hidden
        self._append(message)
        if result.outcome == "refused" and DECLINED in result.text and not holder.inherited:
            self._declined = Event("interrupt", time)

    def _append(self, message: Message, *consequences: Call | Event) -> None:
        self.entries.append(message)
        if not message.inherited:
            self.entries += consequences

    def _end_turn(self) -> None:
        if self._declined:
            self.entries.append(self._declined)
            self._declined = None


def _steps(info: Assistant, parts: list[Part]) -> list[_Step]:
    steps = [_Step()]
    for part in parts:
        if steps[-1].tokens and isinstance(part, StepStart | StepFinish):
            steps.append(_Step())
        if isinstance(part, StepFinish):
            steps[-1].tokens = part.tokens
        else:
            steps[-1].parts.append(part)
    if not steps[0].tokens:
        steps[0].tokens = info.tokens
    return steps


def _shell_text(tool: ToolPart) -> Text:
    return Text(f"!{convert_use(tool).argument('command') or ''}\n{tool.state.output or ''}")
