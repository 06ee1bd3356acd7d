"""Show a tool call's input and its result."""

from collections.abc import Iterator
from typing import Any

import msgspec

from braindump_core import ToolResult, ToolUse, one_line

from ._markup import fence, text

SUMMARY_LENGTH = 100
_OUTCOMES = {"failed": "failed", "refused": "refused", "stopped": "interrupted"}
# The arguments that say most about a call, by the names that tools commonly give them.
_TELLING = ("command", "cmd", "description", "pattern", "query", "url", "file_path", "path")


def summary(use: ToolUse, result: ToolResult | None) -> str:
    """As in `Bash: make test (failed)`."""
    subject = one_line(use.skill or _subject(use.input)[: 10 * SUMMARY_LENGTH], SUMMARY_LENGTH)
    return (f"{use.name}: {subject}" if subject else use.name) + outcome(result)


def outcome(result: ToolResult | None) -> str:
    return f" ({_OUTCOMES[result.outcome]})" if result and result.outcome in _OUTCOMES else ""


def data_blocks(data: Any) -> Iterator[str]:
    """JSON, but for the strings of several lines: those are code, and get a block each."""
    if isinstance(data, str):
        yield fence(data)
    elif isinstance(data, dict):
        long = {key: item for key, item in data.items() if isinstance(item, str) and "\n" in item}
        if short := {key: item for key, item in data.items() if key not in long}:
            yield _json(short)
        for key, item in long.items():
            yield f"Argument {text(key)}:"
            yield fence(item)
    elif data is not None:
        yield _json(data)


def _subject(tool_input: Any) -> str:
    candidates = [tool_input]
    if isinstance(tool_input, dict):
        candidates = [*map(tool_input.get, _TELLING), *tool_input.values()]
    for candidate in filter(None, candidates):
        words = candidate if isinstance(candidate, list) else [candidate]
        if all(isinstance(word, str) for word in words):
            return " ".join(words)
    return ""


def _json(data: Any) -> str:
    return fence(msgspec.json.format(msgspec.json.encode(data)).decode(), "json")
