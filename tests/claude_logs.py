"""Write small Claude Code logs, in the shape that the client gives them."""

import re
from datetime import UTC, datetime, timedelta

from support import read_history, write_jsonl

START = datetime(2026, 6, 10, 9, tzinfo=UTC)
MODEL = "claude-sonnet-4-6"


def at(seconds):
    return (START + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def assistant(call, content="Done.", tokens=(10, 0, 0, 5), model=MODEL, usage=(), **fields):
    """One row of the response `call`. `tokens` are input, cache read, cache write and output."""
    names = ("input", "cache_read_input", "cache_creation_input", "output")
    counts = {f"{name}_tokens": count for name, count in zip(names, tokens, strict=True)}
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    message = {"id": call, "role": "assistant", "model": model, "content": blocks}
    message["usage"] = {**counts, **dict(usage)}
    return {"type": "assistant", "message": message, "requestId": f"req-{call}", **fields}


def tool_use(use_id, name="Bash", **arguments):
    return {"type": "tool_use", "id": use_id, "name": name, "input": arguments}


def tool_result(use_id, content="ok", is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": use_id, "content": content, "is_error": is_error}
    return user([block], **fields)


def interrupt():
    return user([{"type": "text", "text": "[Request interrupted by user]"}])


def stamped(rows, name, start=0):
    """Give rows their uuids, and times a second apart, unless they have them."""
    return [
        {"uuid": f"{name}-{n}", "timestamp": at(start + n), **row} for n, row in enumerate(rows)
    ]


def project_folder(home, cwd="/home/dev/shop"):
    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", cwd)


def text(value):
    return {"type": "text", "text": value}


def write_session(home, session_id, *rows, cwd="/home/dev/shop", start=0, agent=None):
    """Write a session's main log or, with `agent`, the log of one of its subagents."""
    name = f"{session_id}/subagents/agent-{agent}" if agent else session_id
    common = {"cwd": cwd, "sessionId": session_id, "isSidechain": bool(agent)}
    rows = [{**common, **row} for row in stamped(rows, agent or session_id, start)]
    return write_jsonl(project_folder(home, cwd) / f"{name}.jsonl", *rows)


def read(home, **selection):
    """Each session with its turns, through the library. There must be no warning."""
    found, warnings = read_history("claude", home, **selection)
    assert not warnings, warnings
    return found


def turns_of(home, *rows):
    write_session(home, "s1", *rows)
    [(_, turns)] = read(home)
    return turns
