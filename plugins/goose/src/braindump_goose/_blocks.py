"""Decode a message's content into the model's blocks."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct, field

from braindump_core import (
    Block,
    Media,
    Text,
    Thinking,
    ToolResult,
    ToolUse,
    Unknown,
    decode_json,
)

_UNPARSEABLE = "unparseable_tool_call"  # Goose's own stand-in name.
_REFUSAL = "The user has declined to run this tool"
_INTERRUPTS = (
    "Interrupted by the user to make a correction",
    "Tool call was interrupted before completing",
)


class _Thinking(Struct, tag="thinking", gc=False):
    thinking: str = ""
    text: str = ""


class _Reasoning(_Thinking, tag="reasoning", gc=False):
    pass


class _Image(Struct, tag="image", rename="camel", gc=False):
    mime_type: str | None = None
    data: str | None = None


class _Document(_Image, tag="document", gc=False):
    pass


class _Invocation(Struct, gc=False):
    name: str
    arguments: Any = None


class _ToolCall(Struct, gc=False):
    value: _Invocation | None = None  # Absent if the model's request could not be parsed.
    error: Any = None


class _Request(Struct, tag="toolRequest", rename="camel", gc=False):
    id: str
    tool_call: _ToolCall


class _Annotations(Struct, gc=False):
    audience: list[str] | None = None


class _Resource(Struct, gc=False):
    text: str | None = None


class _Item(Struct, rename="camel", gc=False):
    type: str = "text"
    text: str | None = None
    resource: _Resource | None = None
    mime_type: str | None = None
    data: str | None = None
    annotations: _Annotations | None = None

    @property
    def is_for_model(self) -> bool:
        """A tool may repeat its output in an item that is meant for the screen alone."""
        audience = self.annotations.audience if self.annotations else None
        return audience is None or "assistant" in audience


class _Meta(Struct, gc=False):
    subagent_session_id: str | None = None


class _Output(Struct, rename="camel", gc=False):
    content: list[_Item] = []
    is_error: bool | None = None
    structured_content: Any = None
    meta: _Meta | None = field(default=None, name="_meta")


class _ToolResult(Struct, gc=False):
    status: str = "success"
    value: _Output | list[_Item] | None = None  # Older versions log the bare list.
    error: Any = None


class _Response(Struct, tag="toolResponse", rename="camel", gc=False):
    id: str
    tool_result: _ToolResult


_Content = list[Text | _Thinking | _Reasoning | _Image | _Document | _Request | _Response | Unknown]


def decode_content(data: bytes | str) -> tuple[list[Block], dict[str, str]]:
    """Give the blocks, and the subagents that they name with their tool uses' ids.

    Raises ValueError.
    """
    blocks: list[Block] = []
    subagents: dict[str, str] = {}
    logged: list[Any] = decode_json(data, _Content) or []
    for kind, run in groupby(logged, type):
        if issubclass(kind, _Thinking):  # Some versions log a block for each token.
            blocks.append(Thinking("".join([block.thinking or block.text for block in run])))
        else:
            for block in run:
                blocks += _convert(block, subagents)
    return blocks, subagents


def _convert(block: Any, subagents: dict[str, str]) -> Iterator[Block]:
    if isinstance(block, _Request):
        yield _tool_use(block)
    elif isinstance(block, _Response):
        value = block.tool_result.value
        output = value if isinstance(value, _Output) else _Output(value or [])
        if output.meta and output.meta.subagent_session_id:
            subagents.setdefault(output.meta.subagent_session_id, block.id)
        items = [item for item in output.content if item.is_for_model]
        yield _tool_result(block, output, items)
        yield from (Media("image", i.mime_type, i.data) for i in items if i.type == "image")
    elif isinstance(block, _Image):
        is_document = isinstance(block, _Document)
        yield Media("document" if is_document else "image", block.mime_type, block.data)
    else:
        yield block


def _tool_use(request: _Request) -> ToolUse:
    call = request.tool_call
    if call.value is None:
        return ToolUse(request.id, _UNPARSEABLE, {"error": call.error})
    use = ToolUse(request.id, call.value.name, call.value.arguments)
    if use.name.rpartition("__")[2] == "load_skill":
        use.skill = use.argument("name") or "unknown"
    return use


def _tool_result(response: _Response, output: _Output, items: list[_Item]) -> ToolResult:
    if response.tool_result.status == "error":
        result = ToolResult(response.id, _error_text(response.tool_result.error), "failed")
    else:
        texts = [item.resource.text if item.resource else item.text for item in items]
        text = "\n".join([text for text in texts if text is not None])
        result = ToolResult(response.id, text, "failed" if output.is_error else "ok")
        match output.structured_content:
            case {"exit_code": int(code)} if code:
                result.outcome, result.error = "failed", text or f"Exit code {code}"
    if result.text.startswith(_REFUSAL):
        result.outcome = "refused"
    elif result.outcome == "failed" and result.text.endswith(_INTERRUPTS):
        result.outcome = "stopped"
    return result


def _error_text(error: Any) -> str:
    match error:
        case str(text) | {"message": str(text)} | {"ExecutionError": str(text)}:
            return text
    return msgspec.json.encode(error).decode()
