"""Map a response item onto the model's blocks."""

import re
from typing import Any

import msgspec

from braindump_core import Block, Media, Outcome, Text, Thinking, ToolResult, ToolUse, decode_json

from ._records import (
    CustomToolCall,
    FunctionCall,
    InputImage,
    InputText,
    ModelItem,
    Part,
    Reasoning,
    ToolOutput,
    ToolSearchOutput,
)

_DATA_URL = re.compile(r"data:([^;,]*)[^,]*;base64,")
_OUTPUT_LINE = re.compile(r"\nOutput:(?:\r?\n|$)")
_EXIT_LINE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)(?=\r?$)", re.MULTILINE)
_FAILURES = (
    "unable to locate image",
    "apply_patch verification failed",
    "failed to parse function arguments",
    "exec_command failed",
)


def convert_parts(parts: list[Part]) -> list[Block]:
    blocks: list[Block] = []
    for part in parts:
        if isinstance(part, InputText):
            blocks.append(Text(part.text))
        elif isinstance(part, InputImage):
            blocks.append(_image(part.image_url or ""))
        else:
            blocks.append(part)
    return blocks


def convert_model_item(item: ModelItem, default_id: str) -> list[Block]:
    if isinstance(item, Reasoning):
        passages = [*(item.summary or ()), *(item.content or ())]
        return [Thinking("\n\n".join(passage.text for passage in passages if passage.text))]
    use_id = item.call_id or item.id or default_id
    if isinstance(item, FunctionCall):
        decoded = json_object(item.arguments)
        return [ToolUse(use_id, item.name, item.arguments if decoded is None else decoded)]
    if isinstance(item, CustomToolCall):
        return [ToolUse(use_id, item.name, item.input)]
    name = str(item.__struct_config__.tag).removesuffix("_call")
    return [ToolUse(use_id, name, item.action or item.arguments)]


def convert_output(item: ToolOutput | ToolSearchOutput) -> list[Block]:
    use_id = item.call_id or ""
    if isinstance(item, ToolSearchOutput):
        return [ToolResult(use_id, msgspec.json.encode(item.tools).decode())]
    others: list[Block] = []
    match item.output:
        case str(text) | {"content": str(text)}:
            pass
        case list(parts):
            blocks = convert_parts(parts)
            text = "\n".join(block.text for block in blocks if isinstance(block, Text))
            others = [block for block in blocks if not isinstance(block, Text)]
        case other:
            text = msgspec.json.encode(other).decode() if other else ""
    return [ToolResult(use_id, text, *_judge(text)), *others]


def json_object(value: object) -> dict[str, Any] | None:
    """Decode an object that is held in a string. The model may have written anything there."""
    try:
        return decode_json(value, dict) if isinstance(value, str) else None
    except ValueError:
        return None


def _image(url: str) -> Media:
    inline = _DATA_URL.match(url)
    return Media("image", inline[1] or None, url[inline.end() :]) if inline else Media("image")


def _judge(text: str) -> tuple[Outcome, str | None]:
    """A result has no error flag. Returns its outcome, and a failure without its wrapping."""
    if divider := _OUTPUT_LINE.search(text):
        if exit_line := _EXIT_LINE.search(text, 0, divider.start()):
            if exit_line[1] == "0":
                return "ok", None
            return "failed", f"{exit_line[0]}\n{text[divider.end() :]}".rstrip()
        if "Process running with session ID" in text[: divider.start()]:
            return "ok", None  # Whatever it has printed so far.
    if text.startswith("{") and '"exit_code"' in text:
        match json_object(text):
            case {"metadata": {"exit_code": 0}}:
                return "ok", None
            case {"metadata": {"exit_code": int(code)}, **rest}:
                return "failed", f"Exit code: {code}\n{rest.get('output', '')}".rstrip()
    if "rejected by user" in text:
        return "refused", None
    if "aborted by user" in text:
        return "stopped", None
    return "failed" if text.startswith(_FAILURES) else "ok", None
