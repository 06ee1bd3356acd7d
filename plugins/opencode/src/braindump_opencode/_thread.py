"""Turn the messages of one stored session into entries."""

from collections import Counter

from msgspec import Struct

from braindump_core import Text, ThreadBuilder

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
        subagent_id: str | None = None,
    ) -> None:
        self.info, self.inherited = info, inherited
        self.built = ThreadBuilder(subagent_id)
        self.starts_with_copies = any(
            first.info.time.created < (info.time.created or 0) for first in messages[:1]
        )
        self._providers: Counter[str] = Counter()
        self._has_turn = False
        self._busy_until = 0  # When the open turn's latest answer was complete.
        self._follows_injected = False
        self._compacts_on_request = False
        self._undone = False
        for stored in messages:
            self._undone |= info.revert is not None and stored.id == info.revert.message_id
            self._move_to(stored)
            if isinstance(stored.info, User):
                self._add_user(stored)
            else:
                self._add_assistant(stored, stored.info)
                self._follows_injected = False

    @property
    def provider(self) -> str | None:
        return max(self._providers, key=self._providers.__getitem__, default=None)

    def _move_to(self, stored: StoredMessage, step: int = 1) -> None:
        self.built.at(
            to_time(stored.info.time.created),
            stored.id if step == 1 else f"{stored.id}:{step}",
            parent_id=stored.info.parent_id if isinstance(stored.info, Assistant) else None,
            inherited=stored.id in self.inherited,
            hidden=self._undone,
        )

    def _add_user(self, stored: StoredMessage) -> None:
        parts, content = stored.parts, convert_parts(stored.parts)
        typed = [
            p.text for p in parts if isinstance(p, TextPart) and not (p.synthetic or p.ignored)
        ]
        typed = typed or [part.prompt for part in parts if isinstance(part, SubtaskPart)]
        self._follows_injected = True
        if compaction := next((part for part in parts if isinstance(part, CompactionPart)), None):
            self._compacts_on_request = compaction.auto is False
            self.built.compaction(content)
        elif typed and not self.built.subagent_id:
            mid_turn = self._has_turn and stored.info.time.created < self._busy_until
            self.built.prompt(content, "\n".join(typed), mid_turn=mid_turn)
            self._has_turn = mid_turn or stored.id not in self.inherited
            self._follows_injected = False
        else:
            self.built.note(content)

    def _add_assistant(self, stored: StoredMessage, info: Assistant) -> None:
        if self._is_shell_escape(info, stored.parts):
            texts = [_shell_text(part) for part in stored.parts if isinstance(part, ToolPart)]
            self.built.note(texts).role = "assistant"
            return
        # /compact is no part of the turn before it: stopping it interrupts no answer.
        is_in_turn = not (info.summary and self._compacts_on_request)
        self._busy_until = (info.time.completed or 0) if is_in_turn and not info.error else 0
        if info.provider_id and not info.summary and stored.id not in self.inherited:
            self._providers[info.provider_id] += 1
        for number, step in enumerate(_steps(info, stored.parts), 1):
            self._move_to(stored, number)
            self._add_step(info, step)
        if info.error and info.error.name != "MessageAbortedError":
            text = (info.error.data and info.error.data.message) or info.error.name
            self.built.event("api_error", text, time=to_time(info.time.completed))
        elif info.error and is_in_turn:
            self.built.event("interrupt", time=to_time(info.time.completed))

    def _is_shell_escape(self, info: Assistant, parts: list[Part]) -> bool:
        """`!ls` is stored as an answer, though no request was made."""
        return (
            self._follows_injected
            and not info.error
            and any(isinstance(part, ToolPart) and part.tool != "task" for part in parts)
            and not any(isinstance(part, StepStart | StepFinish) for part in parts)
            and not convert_tokens(info.tokens, self.info.version)
        )

    def _add_step(self, info: Assistant, step: _Step) -> None:
        tools = [part for part in step.parts if isinstance(part, ToolPart)]
        tokens = convert_tokens(step.tokens, self.info.version)
        add = self.built.note if info.summary else self.built.answer
        message = add(convert_parts(step.parts))
        message.role, message.model = "assistant", info.model_id
        if not (message.content or tokens):
            message.origin = "system"
        if not tools:  # With tools, it is complete only once they have run.
            message.finished_at = to_time(info.time.completed)
        if tokens:
            call = self.built.call(tokens, info.model_id, answer=message)
            call.purpose = "compaction" if info.summary else "answer"
        for tool in tools:
            self._add_tool(tool, message.id)

    def _add_tool(self, tool: ToolPart, answer_id: str) -> None:
        launched = tool.state.metadata.session_id if tool.state.metadata else None
        if tool.tool == "task" and isinstance(launched, str):
            description = convert_use(tool).argument("description")
            self.built.launch(tool.call_id, launched, description=description)
        if result := convert_result(tool):
            time = to_time(tool.state.time.end if tool.state.time else None)
            media = map(convert_file, tool.state.attachments or [])
            self.built.result(result, *media, time=time).parent_id = answer_id
            if result.outcome == "refused" and DECLINED in result.text:
                self.built.interrupt_unless_answered(time)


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
