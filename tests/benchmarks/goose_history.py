"""Write a Goose database of any size, in the current schema."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE schema_version (version INTEGER PRIMARY KEY, applied_at TIMESTAMP);
INSERT INTO schema_version VALUES (16, '2026-01-01 00:00:00');
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, name TEXT, description TEXT, session_type TEXT, working_dir TEXT,
    created_at TIMESTAMP, updated_at TIMESTAMP, extension_data TEXT,
    accumulated_input_tokens INTEGER, accumulated_output_tokens INTEGER,
    accumulated_cache_read_tokens INTEGER, accumulated_cache_write_tokens INTEGER,
    provider_name TEXT, model_config_json TEXT, parent_session_id TEXT
);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, message_id TEXT, session_id TEXT, role TEXT,
    content_json TEXT, created_timestamp INTEGER, timestamp TIMESTAMP, tokens INTEGER,
    metadata_json TEXT
);
CREATE TABLE usage_ledger (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, created_timestamp INTEGER, model TEXT,
    input_tokens INTEGER, output_tokens INTEGER, cache_read_tokens INTEGER,
    cache_write_tokens INTEGER, cost_source TEXT, is_compaction INTEGER DEFAULT 0
);
CREATE INDEX idx_messages_session ON messages (session_id);
CREATE INDEX idx_messages_session_created ON messages (session_id, created_timestamp, id);
CREATE INDEX idx_usage_ledger_session ON usage_ledger (session_id);
"""
SESSION_LENGTH = 4
FIRST_START = 1_767_225_600
MODEL = "claude-sonnet-4-5"
VISIBLE = {"userVisible": True, "agentVisible": True}
TURN_CONTEXT = {"userVisible": False, "agentVisible": True, "turnContext": True}
PROSE = "The cart adds up each line, then the café's discount.\nTests pass; see cart.py. " * 100


def build(home: Path, messages: int) -> None:
    """Of every ten sessions, the second is the first one's subagent and the third its fork."""
    path = home / ".local/share/goose/sessions/sessions.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(SCHEMA)
        for number, written in enumerate(range(0, messages, SESSION_LENGTH)):
            length = min(SESSION_LENGTH, messages - written)
            has_subagent = number % 10 == 0 and messages - written > SESSION_LENGTH
            rows = list(islice(_conversation(rng, number, has_subagent), length))
            if number % 10 == 0:
                origin = rows
            copied = origin[: length // 2] if number % 10 == 2 else []
            _insert(db, number, copied, rows[: length - len(copied)])


def _start(number):
    return FIRST_START + number * 3600


def _id(number):
    return f"{datetime.fromtimestamp(_start(number), UTC):%Y%m%d}_{number % 24 + 1}"


def _conversation(rng, number, has_subagent):
    """Endless turns, as rows of role, content, time and metadata."""
    clock = count(_start(number), 5)

    def text(shortest, longest):
        return {"type": "text", "text": PROSE[: rng.randint(shortest, longest)]}

    def answer(*blocks):
        cached = rng.randint(5_000, 90_000)
        usage = {
            "inputTokens": cached + rng.randint(500, 3_000),
            "outputTokens": rng.randint(20, 900),
            "cacheReadTokens": cached,
            "cacheWriteTokens": rng.randint(0, 500),
        }
        inference = {"provider": "anthropic", "requestedModel": MODEL}
        return "assistant", blocks, next(clock), {**VISIBLE, "inference": inference, "usage": usage}

    while True:
        yield "user", [text(20, 300)], next(clock), VISIBLE
        yield "user", [text(150, 150)], next(clock), TURN_CONTEXT
        for _ in range(rng.randint(1, 8)):
            id_ = f"toolu_{rng.getrandbits(64):x}"
            call = {"name": "shell", "arguments": {"command": "pytest -q tests/test_cart.py"}}
            value = {"content": [text(50, 4_000)], "isError": rng.random() < 0.05}
            if has_subagent:
                call = {"name": "delegate", "arguments": {"instructions": "Review the cart"}}
                value["_meta"] = {"subagent_session_id": _id(number + 1)}
                has_subagent = False
            request = {"id": id_, "toolCall": {"status": "success", "value": call}}
            response = {"id": id_, "toolResult": {"status": "success", "value": value}}
            yield answer(text(20, 200), {"type": "toolRequest", **request})
            yield "user", [{"type": "toolResponse", **response}], next(clock), VISIBLE
        yield answer(text(100, 1_200))


def _insert(db, number, copied, own):
    id_ = _id(number)
    db.executemany(
        "INSERT INTO messages (message_id, session_id, role, content_json, created_timestamp,"
        " metadata_json) VALUES (?, ?, ?, ?, ?, ?)",
        [
            (f"msg_{time}", id_, role, json.dumps(content), time, json.dumps(metadata))
            for role, content, time, metadata in copied + own
        ],
    )
    calls = [(time, *meta["usage"].values()) for _, _, time, meta in own if "usage" in meta]
    db.executemany(
        "INSERT INTO usage_ledger VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 'estimated', 0)",
        [(id_, time, MODEL, *counts) for time, *counts in calls],
    )
    created = f"{datetime.fromtimestamp(_start(number), UTC):%Y-%m-%d %H:%M:%S}"
    parent = _id(number - 1) if number % 10 == 1 else None
    db.execute(
        "INSERT INTO sessions VALUES (?, ?, '', ?, ?, ?, ?, '{}', ?, ?, ?, ?, 'anthropic', ?, ?)",
        [
            *(id_, f"Task {number}", "sub_agent" if parent else "user"),
            *(f"/home/dev/project-{number // 10 % 12}", created, created),
            *(sum(call[column] for call in calls) for column in range(1, 5)),
            *(json.dumps({"model_name": MODEL}), parent),
        ],
    )
