"""A braindump source for the pi coding agent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

import braindump_core as bd


class Header(Struct, tag="session"):
    id: str
    timestamp: bd.Timestamp
    cwd: str


class Thought(Struct, tag="thinking"):
    thinking: str


class ToolCall(Struct, tag="toolCall"):
    id: str
    name: str
    arguments: Any


class Usage(Struct, rename="camel"):
    input: bd.Count
    cache_read: bd.Count
    cache_write: bd.Count
    output: bd.Count


class Body(Struct, rename="camel"):
    role: str
    content: str | list[bd.Text | Thought | ToolCall | bd.Unknown] = ""
    model: str | None = None
    usage: Usage | None = None
    stop_reason: str | None = None
    tool_call_id: str = ""
    is_error: bool = False


class Row(Struct, tag="message"):
    id: str
    timestamp: bd.Timestamp
    message: Body


ORIGINS: dict[str, bd.Origin] = {"user": "human", "assistant": "model", "toolResult": "tool"}


@bd.hookimpl
def discover_sessions(homes: list[bd.Home], problems: bd.Problems) -> bd.Discovery:
    roots = [home.env.get("PI_CODING_AGENT_DIR") or home.path / ".pi/agent" for home in homes]
    folders = [Path(root, "sessions") for root in roots]
    refs = []
    for folder in folders:
        for file in bd.find_files(folder, "*.jsonl", problems):
            if head := next(bd.read_jsonl(file, Header, problems), None):
                files = {f".pi/agent/sessions/{file.relative_to(folder).as_posix()}": file}
                refs.append(bd.SessionRef(head.id, head.timestamp, head.cwd, file, files=files))
            else:
                problems.warn(file, "has no session header. It was left out.")
    return bd.Discovery(folders, refs)


@bd.hookimpl
def parse_session(ref: bd.SessionRef, problems: bd.Problems) -> bd.Session:
    session = bd.Session(entries=[])
    for row in bd.read_jsonl(ref.file, Row, problems):
        # A fork opens with a copy of its origin's rows, which keep their old times.
        inherited = ref.start is not None and row.timestamp < ref.start
        session.is_continuation |= inherited
        session.entries += entries(row, inherited)
    return session


def entries(row: Row, inherited: bool) -> Iterator[bd.Entry]:
    body, origin = row.message, ORIGINS.get(row.message.role, "system")
    logged = [bd.Text(body.content)] if isinstance(body.content, str) else body.content
    message = bd.Message(origin, [block(b) for b in logged], row.timestamp, row.id, call_id=row.id)
    message.model, message.inherited = body.model, inherited
    if origin == "tool":
        outcome: bd.Outcome = "failed" if body.is_error else "ok"
        message.content = [bd.ToolResult(body.tool_call_id, message.text, outcome)]
    yield message
    if (used := body.usage) and not inherited:
        tokens = bd.Tokens(used.input, used.cache_read, used.cache_write, used.output)
        yield bd.Call(row.id, tokens, row.timestamp, body.model)
    if body.stop_reason == "aborted" and not inherited:
        yield bd.Event("interrupt", row.timestamp)


def block(logged: bd.Text | Thought | ToolCall | bd.Unknown) -> bd.Block:
    if isinstance(logged, ToolCall):
        return bd.ToolUse(logged.id, logged.name, logged.arguments)
    return bd.Thinking(logged.thinking) if isinstance(logged, Thought) else logged
