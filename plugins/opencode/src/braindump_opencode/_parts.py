"""Map a message's parts onto the model's blocks and token counts."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from braindump_core import (
    Block,
    Media,
    Outcome,
    Text,
    Thinking,
    Tokens,
    ToolResult,
    ToolUse,
    Unknown,
)

from ._records import (
    FilePart,
    Part,
    ReasoningPart,
    SubtaskPart,
    TextPart,
    TokenCounts,
    ToolPart,
)

DECLINED = "The user rejected permission"
_FORBIDDEN = "The user has specified a rule which prevents"
_REASONING_APART_SINCE = (1, 3, 16)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_time(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else _EPOCH + timedelta(milliseconds=milliseconds)


def convert_parts(parts: list[Part]) -> Iterator[Block]:
    for part in parts:
        match part:
            case TextPart(text=text) | SubtaskPart(prompt=text):
                yield Text(text)
            case ReasoningPart():
                yield Thinking(part.text)
            case ToolPart():
                yield convert_use(part)
            case FilePart():
                yield convert_file(part)
            case Unknown():
                yield part


def convert_use(part: ToolPart) -> ToolUse:
    use = ToolUse(part.call_id, part.tool, part.state.input)
    use.skill = use.argument("name") if use.name == "skill" else None
    return use


def convert_file(part: FilePart) -> Media:
    data = part.url.partition(";base64,")[2] if part.url.startswith("data:") else None
    is_image = part.mime and part.mime.startswith("image/")
    return Media("image" if is_image else "document", part.mime, data or None)


def convert_result(part: ToolPart) -> ToolResult | None:
    """None while the tool is pending or running."""
    state = part.state
    if state.status == "completed":
        output, code = state.output or "", state.metadata.exit if state.metadata else None
        if type(code) in (int, float) and code:
            return ToolResult(part.call_id, output, "failed", f"Exit code {code}\n{output}".strip())
        if part.tool == "bash" and code is None and "User aborted the command" in output:
            return ToolResult(part.call_id, output, "stopped")
        return ToolResult(part.call_id, output)
    if state.status != "error":
        return None
    error = state.error or ""
    if DECLINED in error or _FORBIDDEN in error:
        return ToolResult(part.call_id, error, "refused")
    outcome: Outcome = "stopped" if "Tool execution aborted" in error else "failed"
    return ToolResult(part.call_id, error, outcome)


def convert_tokens(counts: TokenCounts | None, version: str | None) -> Tokens | None:
    """None if nothing was billed. A session can outlive a version, so the total has first say."""
    if counts is None:
        return None
    logged = counts.input + counts.cache.read + counts.cache.write + counts.output
    if not logged and not counts.reasoning:
        return None
    if counts.total in (logged, logged + counts.reasoning):
        is_apart = counts.total != logged
    else:
        numbers = re.findall(r"[0-9]{1,9}", version or "")[:3]
        is_apart = tuple(map(int, numbers)) >= _REASONING_APART_SINCE
    output = counts.output + counts.reasoning if is_apart else counts.output
    return Tokens(counts.input, counts.cache.read, counts.cache.write, output)
