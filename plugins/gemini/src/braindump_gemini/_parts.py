"""Map the API's parts onto the model's blocks."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from braindump_core import Block, Media, Outcome, Text, Thinking, ToolResult, ToolUse, Unknown

from ._records import Content, Part, Thought, ToolCall

DECLINED = "User denied execution"
_FORBIDDEN = "Tool execution denied by policy"
_CANCELLED = "[Operation Cancelled]"
_FINISHED = ("success", "error", "cancelled")
_EXIT_CODE = re.compile(r"^Exit Code: (.*)", re.MULTILINE)
_NOT_ZERO = re.compile(r"-?0*[1-9]")


def parts_of(content: Content) -> list[Part]:
    items = content if isinstance(content, list) else [content]
    return [{"text": item} if isinstance(item, str) else item for item in items if item]


def texts_of(parts: list[Part]) -> list[str]:
    return [text for part in parts if isinstance(text := part.get("text"), str)]


def response_in(part: Part) -> Part | None:
    response = part.get("functionResponse")
    return response if isinstance(response, dict) else None


def convert_parts(parts: list[Part]) -> Iterator[Block]:
    for part in parts:
        match part:
            case {"text": str(text)}:
                yield Thinking(text) if part.get("thought") else Text(text)
            case {"inlineData": dict(blob)} | {"fileData": dict(blob)}:
                mime, data = _string(blob.get("mimeType")), _string(blob.get("data"))
                is_image = mime and mime.startswith("image/")
                yield Media("image" if is_image else "document", mime, data)
            case _:
                yield Unknown(next(iter(part)), {k: v for k, v in part.items() if k != "type"})


def convert_thought(thought: Thought) -> Thinking:
    return Thinking("\n".join(filter(None, [thought.subject, thought.description])))


def convert_use(call: ToolCall) -> ToolUse:
    use = ToolUse(call.id, call.name, call.args)
    use.skill = use.argument("name") if use.name == "activate_skill" else None
    return use


def convert_result(call: ToolCall) -> tuple[ToolResult, list[Block]] | None:
    """The result and the media that came with it, if the call has finished."""
    if call.status not in _FINISHED:
        return None
    texts: list[str] = []
    media: list[Block] = []
    is_own = True  # The list may also hold the results of the calls made along with this one.
    for part in parts_of(call.result):
        if response := response_in(part):
            is_own = response.get("id") in (call.id, None)
            if is_own:
                texts.append(_response_text(response))
                media += _nested_media(response)
        elif is_own:
            for block in convert_parts([part]):
                if isinstance(block, Text):
                    texts.append(block.text)
                else:
                    media.append(block)
    return _result(call.id, call.name, call.status, "\n".join(texts)), media


def convert_response(response: Part) -> ToolResult:
    """A result that its tool call lacks, from the message that sent it to the model."""
    text, body = _response_text(response), response.get("response")
    status = "success"
    if isinstance(body, dict) and body.get("error"):
        status = "cancelled" if text.startswith(_CANCELLED) else "error"
    return _result(_string(response.get("id")) or "", response.get("name"), status, text)


def _result(id_: str, tool: object, status: str, text: str) -> ToolResult:
    outcome: Outcome = "ok"
    if status == "cancelled":
        outcome = "refused" if DECLINED in text else "stopped"
    elif status == "error":
        outcome = "refused" if text.startswith(_FORBIDDEN) else "failed"
    elif tool == "run_shell_command" and (codes := _EXIT_CODE.findall(text)):
        outcome = "failed" if _NOT_ZERO.match(codes[-1]) else "ok"
    result = ToolResult(id_, text, outcome)
    if outcome == "failed":
        bare = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        result.error = None if bare == text else bare
    return result


def _response_text(response: Part) -> str:
    match response.get("response"):
        case {"error": str(text)} | {"output": str(text)} | str(text):
            return text
        case body:
            return msgspec.json.encode(body).decode() if body else ""


def _nested_media(response: Part) -> Iterator[Block]:
    if isinstance(nested := response.get("parts"), list):
        yield from convert_parts([part for part in nested if part and isinstance(part, dict)])


def _string(value: Any) -> str | None:
    return value if isinstance(value, str) else None
